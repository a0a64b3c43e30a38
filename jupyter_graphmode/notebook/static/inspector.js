var D,Lt,Kn,ie,st,je,At,De,$t,lt,it,Ot,Se=Symbol.for("pv"),He={},We=[],Un=/^m(i|n|o|s|text|space)$/,Rt=Array.isArray,Dt=We.slice,ue=Object.assign;function me(t){t&&t.parentNode&&t.remove()}function Ne(t,e,n,r,i){var s={type:t,props:e,key:n,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Se,__v:i||++Lt,__i:-1,__u:0};return!i&&D.vnode&&D.vnode(s),s}function $(t){return t.children}function Be(t,e){this.props=t,this.context=e,this.__g=0}function ge(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&ge(t.__,t.__i+1)}function at(t){(8&t.__g||(t.__g|=8,ie.push(t),je++))&&st==D.debounceRendering||((st=D.debounceRendering)||queueMicrotask)(Nt)}function Nt(){try{for(var t,e,n,r,i,s,a,l=1;ie.length;)if(D.__k&&D.__k(),ie.length>l&&ie.sort(At),t=ie.shift(),l=ie.length,t&&8&t.__g&&(i=t.__P)&&(r=(e=t.__v).__e,s=[],a=[],(n=ue({constructor:Se},e)).__v=e.__v+1,D.vnode&&D.vnode(n),ct(i,n,e,t.__n,i.namespaceURI,32&e.__u?[r]:null,s,r||ge(e),32&e.__u,a),n.__v=e.__v,n.__.__k[n.__i]=n,Ht(s,n,a),e.__=e.__e=null,n.__e!=r))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(c){return c&&(n.__e=c.__e)})}finally{(je=ie.length)&&(st||queueMicrotask)(Nt)}}function Bt(t,e,n,r,i,s,a,l,c,d,m){var g,f,p,u,h,_,x,v=r.__k||We;for(Rt(e)||(e=[e]),c=Gn(n,e,v,c,_=e.length),g=0;g<_;g++)(p=n.__k[g])!=null&&(f=~p.__i&&v[p.__i]||He,p.__i=g,x=ct(t,p,f,i,s,a,l,c,d,m),u=p.__e,(f.ref!=p.ref||8&f.__u)&&(f.ref&&pt(f.ref,null,p,f),p.ref&&m.push(p.ref,p.__c||u,p)),h=h||u,!(4&p.__u)||p.__v&&c&&c==f.__e&&typeof p.type=="function"?typeof p.type=="function"&&x!==void 0?c=x:u&&(c=u.nextSibling):c=It(p,c,t,!f.__v),f.__&&(f.__=f.__e=null),p.__u&=-21);return n.__e=h,c}function Gn(t,e,n,r,i){var s,a,l,c,d,m,g,f,p,u=n.length,h=u,_=0,x=0,v=t.__k=Array(i);for(s=0;s<i;s++)(a=e[s])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=v[s]=Ne(null,a):Rt(a)?a=v[s]=Ne($,{children:a}):a.constructor===Se&&a.__b?a=v[s]=Ne(a.type,a.props,a.key,a.ref,a.__v):v[s]=a,c=s+_,a.__=t,a.__b=t.__b+1,l=null,~(d=a.__i=qn(a,n,c,h))&&(h--,(l=n[d])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,d==c-1?_--:d==c+1?_++:d!=c&&(d>c?_--:_++,x=1)):(~d||(i>u?_--:i<u&&_++),typeof a.type!="function"&&(a.__u|=4))):v[s]=null;if(x){for(m=[],g=[],s=0;s<i;s++)if((a=v[s])&&16&a.__u){for(_=0,f=m.length;_<f;)m[p=_+f>>1]<a.__i?_=p+1:f=p;m[_]=a.__i,g[s]=_+1}for(_=m.length;s--;)g[s]&&(g[s]==_?_--:v[s].__u|=4)}if(h)for(s=0;s<u;s++)!(l=n[s])||2&l.__u||(l.__e==r&&(r=ge(l)),dt(l,l));return r}function It(t,e,n,r){var i,s,a,l,c;if(typeof t.type=="function"){if(t.props.__P)return e;if(i=t.__k)for(s=0;s<i.length;s++)(a=i[s])&&(a.__=t,e=It(a,e,n,!1));return e}for(e&&!e.parentNode&&(e=ge(t))&&!e.parentNode&&(e=null),l=t.__e,c=e;c&&c.nodeType==8;)c=c.nextSibling;for(l!=c&&(!r&&n.moveBefore&&l.parentNode?n.moveBefore(l,e):n.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function qn(t,e,n,r){var i,s=t.key,a=t.type,l=e[n],c=l&&!(2&l.__u);if(l===null&&s==null||c&&s==l.key&&a==l.type)return n;if(r>(c?1:0)){for(i=n-1;i>=0;i--)if((l=e[i])&&!(2&l.__u)&&s==l.key&&a==l.type)return i;for(i=n+1;i<e.length;i++)if((l=e[i])&&!(2&l.__u)&&s==l.key&&a==l.type)return i}return-1}function Tt(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function Re(t,e,n,r,i){var s,a;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof r=="string"&&(t.style.cssText=r=""),r)for(e in r)n&&e in n||Tt(t.style,e);if(n)for(e in n)r&&n[e]===r[e]||Tt(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof r=="function"||(a=it[e]||(it[e]=Zn(e)),(t.__a||(t.__a={}))[e]=lt,s=e!=(e=e.replace($t,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,a,s):t.removeEventListener(e,a,s));else{if(i=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function Zn(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[De]==null)e[De]=lt++;else if(e[De]<this.__a[t])return;return n(D.event?D.event(e):e)}}}function ct(t,e,n,r,i,s,a,l,c,d){var m,g,f,p,u,h,_,x,v,w,k,C,S,T,N,M,b,P,A=e.type;if(e.constructor!==Se)return null;128&n.__u&&(c=32&n.__u,m=n.__c.__z)&&(e.__u|=c,g=s=[],m.nodeType==8?l=Ie(m,s):s.push(m),l=s[0]||l),(m=D.__b)&&m(e);e:if(typeof A=="function"){f=a.length;try{if(x=e.props,v=(m=A.prototype)&&m.render,w=(m=A.contextType)&&r[m.__c],k=m?w?w.props.value:m.__:r,(p=n.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(v?e.__c=p=new A(x,k):(e.__c=p=new Be(x,k),p.constructor=A,p.render=Xn),w&&w.sub(p),p.state||(p.state={}),p.__n=r,p.__g|=8,p.__h=[],p.__k=[]),v&&(p.__s||(p.__s=p.state),A.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=ue({},p.__s)),ue(p.__s,A.getDerivedStateFromProps(x,p.__s)))),u=p.props,h=p.state,p.__v=e,n.__c){if(x!==u&&v&&!A.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(x,k),e.__v==n.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(x,p.__s,k)===!1){e.__v!=n.__v&&(p.props=x,p.state=p.__s,p.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(R){R&&(R.__=e)}),We.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&a.push(p),l=ge(n);break e}p.componentWillUpdate&&p.componentWillUpdate(x,p.__s,k),v&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(u,h,_)})}else v&&!A.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),v&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=k,p.props=x,p.__P=t,p.__g&=-5,C=D.__r,S=v?1:25;do p.__g&=-9,C&&C(e),m=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--S);v&&(We.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(r=ue({},r,p.getChildContext())),v&&n.__c&&p.getSnapshotBeforeUpdate&&(_=p.getSnapshotBeforeUpdate(u,h)),T=m&&m.type===$&&m.key==null?m.props.children:m,x.__P&&(m=l,i=(t=x.__P).namespaceURI,c=s=null,n.props&&n.props.__P!=t&&(n.__k.some(function(R){R&&dt(R,R)}),n.__k=null),l=n.__k&&ge(n,0)),l=Bt(t,T,e,n,r,i,s,a,l,c,d),x.__P&&(e.__e=null,l=m),e.__u&=-161,g&&g.some(me),p.__h.length&&a.push(p),1&p.__g&&(p.__g&=-4)}catch(R){if(a.length=f,e.__v=null,c||s)if(R&&R.then){if(e.__u|=128|c,s){for(~(b=s.indexOf(l||void 0))||(b=s.length);(P=s[b-1])&&P.nodeType==8;)b--;for(;b<s.length;b++)if(P=s[b])if(s[b]=null,N){if(P==M)break}else{if(P.nodeType!=8)break;P.data.startsWith("$s")&&(M=Ie(N=P))}}if(!N){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;N=l}(m=Ie(N=e.__c.__z||(e.__c.__z=N)))?(e.__e=N,l=m):e.__e=l,l=l&&l.nextSibling}else s&&s.some(me);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(B){B&&(B.__=e)}),R&&R.then||jt(e),(m=n.__c)&&m.__v!=e&&((e.__c=m).__v=e),D.__e(R,e,n)}}else l=e.__e=Yn(n.__e,e,n,r,i,s,a,c,d,t);return(m=D.diffed)&&m(e),l}function Ie(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function jt(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(jt))}function Ht(t,e,n){for(var r=0;r<n.length;)pt(n[r++],n[r++],n[r++]);D.__c&&D.__c(e,t),t.some(function(i){try{t=i.__h,i.__h=[],t.some(function(s){s.call(i)})}catch(s){D.__e(s,i.__v)}})}function Yn(t,e,n,r,i,s,a,l,c,d){var m,g,f,p,u,h,_,x,v=n.props||He,w=e.props,k=e.type;if(k=="svg"?i="http://www.w3.org/2000/svg":k=="math"?i="http://www.w3.org/1998/Math/MathML":i||(i="http://www.w3.org/1999/xhtml"),s){for(m=0;m<s.length;m++)if((u=s[m])&&(k?u.localName==k:u.nodeType==3)){t=u,s[m]=null;break}}if(!t){if(x=d.ownerDocument||document,!k)return x.createTextNode(w);t=x.createElementNS(i,k,w.is?w:d),l&&(D.__m&&D.__m(e,s),l=!1),s=null}if(k){if(d=k=="template"&&t.content||t,s=k=="textarea"&&w.defaultValue!=null?null:s&&Dt.call(d.childNodes),!l&&s)for(v={},m=0;m<t.attributes.length;m++)v[(u=t.attributes[m]).name]=u.value;for(m in v)u=v[m],m=="dangerouslySetInnerHTML"?f=u:m=="children"||m in w||m=="value"&&"defaultValue"in w||m=="checked"&&"defaultChecked"in w||Re(t,m,null,u,i);for(m in w)u=w[m],m=="children"?p=u:m=="dangerouslySetInnerHTML"?g=u:m=="value"?h=u:m=="checked"?_=u:l&&typeof u!="function"||v[m]===u||Re(t,m,u,v[m],i);g?(l||f&&(g.__html==f.__html||g.__html==t.innerHTML)||(t.innerHTML=g.__html),e.__k=[]):(f&&(t.textContent=""),(k=="foreignObject"||i=="http://www.w3.org/1998/Math/MathML"&&Un.test(k))&&(i="http://www.w3.org/1999/xhtml"),Bt(d,p,e,n,r,i,s,a,s?s[0]:n.__k&&ge(n,0),l,c),s&&s.some(me)),l&&k!="textarea"||(m="value",k=="progress"&&h==null?t.removeAttribute(m):h==null||h===t[m]&&(k!="progress"||h)||Re(t,m,h,v[m],i),m="checked",_!=null&&_!=t[m]&&Re(t,m,_,v[m],i))}else v===w||l&&t.data==w||(t.data=w);return t}function pt(t,e,n,r){try{typeof t=="function"?e?e.__x=t(e)||1:r&&(r=r.__c||r.__e)&&(e=r.__x)&&(r.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(i){D.__e(i,n)}}function dt(t,e,n){var r,i,s,a;if(D.unmount&&D.unmount(t),!(r=t.ref)||r.current&&r.current!=t.__e||pt(r,null,e,t),r=t.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(l){D.__e(l,e)}r.__P=r.__n=null}if(r=t.__k)for(a=0;a<r.length;a++)r[a]&&dt(r[a],e,typeof t.type!="function"||n&&!t.props.__P);n||((r=t.__c)&&(r=r.__z)&&(i=Ie(r,s=[]))&&(r==t.__e&&s.some(me),me(i),me(r)),me(t.__e)),t.__e=t.__c=t.__=null}function Xn(t,e,n){return this.constructor(t,n)}function mt(t,e){var n,r,i,s;D.__&&D.__(t,e),e.nodeType==9&&(e=e.documentElement),r=(n=t&&32&t.__u)?null:e.__k,e.__k=Ne($,{children:[t]}),i=[],s=[],ct(e,e.__k,r||He,He,e.namespaceURI,r?null:e.firstChild?Dt.call(e.childNodes):null,i,r?r.__e:e.firstChild,n,s),Ht(i,e.__k,s),e.__k.props.children=null}function Wt(t){function e(n){var r,i;return this.getChildContext||(r=new Set,(i={})[e.__c]=this,this.getChildContext=function(){return i},this.shouldComponentUpdate=function(s){this.props.value!=s.value&&r.forEach(function(a){a.__g|=4,at(a)})},this.sub=function(s){r.add(s);var a=s.componentWillUnmount;s.componentWillUnmount=function(){r.delete(s),a&&a.call(s)}}),n.children}return e.__c="__cC"+Ot++,e.__=t,e.Provider=(e.Consumer=function(n,r){return n.children(r)}).contextType=e,e}D={__e:function(t,e,n,r){for(var i,s,a;e=e.__;)if((i=e.__c)&&(e=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((a=(s=i.constructor)&&s.getDerivedStateFromError)&&i.setState(s.getDerivedStateFromError(t)),i.componentDidCatch&&(i.componentDidCatch(t,r||{}),a=1),a&&8&i.__g)return void(i.__g|=2)}catch(l){t=l}}throw je=0,t}},Lt=0,Kn=function(t){return t!=null&&t.constructor===Se},Be.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=ue({},this.state)),typeof t=="function"&&(t=t(ue({},n),this.props)),t&&(ue(n,t),this.__v&&(e&&this.__k.push(e),at(this)))},Be.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),at(this))},Be.prototype.render=$,ie=[],je=0,At=function(t,e){return t.__v.__b-e.__v.__b},De=Symbol(),$t=/(PointerCapture)$|Capture$/i,lt=0,it={},Ot=0;var Zt,U,Vt,ut=Object.is,Ve=0,Yt=[],ze=[],F=D,zt=F.__r,Ft=F.diffed,Kt=F.__c,Ut=F.unmount;function xe(t){var e=Zt++;F.__h&&F.__h(U,e,Ve||t),Ve=0;var n=U.__H||(U.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function L(t){return Ve=1,Jn(en,t)}function Jn(t,e,n){var r,i=xe(2);return i.t=t,i.__c||(i.__=[n?n(e):en(void 0,e),function(s){var a=(i.__N||i.__)[0],l=i.t(a,s);ut(a,l)||(i.__N=[l,i.__[1]],i.__c.setState({}))}],i.__c=U,U.__f||(U.__f=!0,U.shouldComponentUpdate=(r=U.shouldComponentUpdate,function(s,a,l){var c=this.__H;if(!c)return!0;var d=!1,m=this.props!=s;if(c.__.some(function(f){f.__N&&(d=!0,ut(f.__[0],f.__N[0])||(m=!0))}),r){var g=r.call(this,s,a,l);return d?g||m:g}return!d||m}))),i.__}function fe(t,e){var n=xe(3);!F.__s&&ft(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,U.__H.__h.push(n))}function ne(t,e){var n=xe(4);!F.__s&&ft(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,U.__h.push(n))}function G(t){return Ve=5,K(function(){return{current:t}},[])}function K(t,e){var n=xe(7);return ft(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function Xt(t){var e=U.context[t.__c],n=xe(9);return n.c=t,e?(n.__==null&&(n.__=!0,e.sub(U)),e.props.value):t.__}function Jt(t){var e=xe(10),n=L();return e.__=t,U.componentDidCatch||(U.componentDidCatch=function(r,i){e.__&&e.__(r,i),n[1](r)}),[n[0],function(){return n[1]()}]}function Qt(t){for(var e,n=[],r=function(){try{Ce(e)}catch(i){t?F.__e(i,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw i},n.push(e))}};e=ze.shift();)r();ze=n}function Qn(){var t;do for(Qt(1);t=Yt.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(Ce),e.__h.some(gt),e.__h=[]}catch(n){e.__h=[],F.__e(n,t.__v)}}while(ze.length)}F.__k=Qt,F.__r=function(t){zt&&zt(t);var e=t.__c,n=e.__H;n&&(U==e?e.__h=[]:(n.__h.some(Ce),n.__h.some(gt)),n.__h=[],n.__.some(function(r){r.__N&&(r.__=r.__N),r.u=r.__N=void 0})),U=e,Zt=0},F.diffed=function(t){Ft&&Ft(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&qt(Yt.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),U=null},F.__c=function(t,e){e.some(function(n){try{n.__h.some(Ce),n.__h=n.__h.filter(function(r){return!r.__||gt(r)})}catch(r){n.__h=[function(){throw r}]}}),Kt&&Kt(t,e)},F.unmount=function(t){Ut&&Ut(t);var e,n,r=t.__c;r&&r.__H&&(r.__H.__.some(function(i){try{if(i.__P&&i.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}i.__P=n,qt(ze.push(i))}else Ce(i)}catch(s){e=s}}),r.__H=void 0,e&&F.__e(e,r.__v))};var Gt=typeof requestAnimationFrame=="function";function er(t){var e=function(){clearTimeout(n),Gt&&cancelAnimationFrame(r),setTimeout(t)},n=setTimeout(e,35),r=Gt&&requestAnimationFrame(e)}function qt(t){t!=1&&Vt==F.requestAnimationFrame||((Vt=F.requestAnimationFrame)||er)(Qn)}function Ce(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function gt(t){t.__c=t.__()}function ft(t,e){return!t||t.length!=e.length||e.some(function(n,r){return!ut(n,t[r])})}function en(t,e){return typeof e=="function"?e(t):e}var ht=Wt(null),O=()=>Xt(ht),_t=1e9,ee=(t,e)=>[t,e,0,e,_t];function Y(t,e){return!!t&&!!e&&t[0]===e[0]&&t[1]===e[1]}function Pe(t,e){return t.rows.some(n=>Y(n[6],e))}function ae(t){let{program:e,selection:n}=O(),r=[...t].sort((s,a)=>a.events.length-s.events.length),i=e&&t.includes(e)?[e,...r]:r;return i.find(s=>Pe(s,n.place))??i[0]}function Fe(t){let{ask:e}=O(),n=K(()=>new Map,[]),[,r]=L({}),i=JSON.stringify(t);return fe(()=>{!t||n.has(i)||(n.set(i,{}),e(t).then(s=>n.set(i,{answer:s})).catch(s=>n.set(i,{error:s.message})).then(()=>r({})))},[i]),n.get(i)??{}}var tr=Symbol.for("pv"),nr=0;function o(t,e,n,r,i,s){e||(e={});var a,l,c=e;if("ref"in c&&typeof t!="function")for(l in c={},e)l=="ref"?a=e[l]:c[l]=e[l];var d={type:t,props:c,key:n,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:tr,__v:--nr,__i:-1,__u:0};return(i||s)&&(d.__source=i,d.__self=s),D.vnode&&D.vnode(d),d}function j(...t){return t.filter(Boolean).join(" ")}var H=(t,e,n)=>Math.max(e,Math.min(n,t)),J=(t,e)=>`${t.toLocaleString("en")} ${e}${t===1?"":"s"}`;function re(t){return t>=.1?`${t.toFixed(2)} s`:t>=.001?`${(t*1e3).toFixed(1)} ms`:`${Math.round(t*1e6)} \xB5s`}function W(t){return e=>{e.ctrlKey||e.metaKey||e.altKey||!t[e.key]||(e.preventDefault(),e.stopPropagation(),t[e.key](e))}}var tn=19;function X(t,e,n){ne(()=>{let r=t.current;if(!r)return;let i=()=>{let a=e.map(d=>r.querySelector(d)).find(Boolean);if(!a)return;let l=r.getBoundingClientRect(),c=a.getBoundingClientRect();if(c.top<l.top||c.bottom>l.bottom-16){let d=Math.max(12,(l.height-c.height)/2),m=r.scrollTop+c.top-l.top-d;r.scrollTop=Math.round(m/tn)*tn}c.width<l.width&&(c.left<l.left||c.right>l.right)&&(r.scrollLeft+=c.left-l.left-(l.width-c.width)/2)};i();let s=new ResizeObserver(i);return s.observe(r,{box:"border-box"}),()=>s.disconnect()},n)}function Ke({share:t}){return o("span",{class:"gm-meter",style:{"--share":`${100*H(t,.01,1)}%`}})}function q({text:t}){return o($,{children:t.split("`").map((e,n)=>n%2?o("code",{children:e},n):e)})}function oe({children:t}){return o("p",{class:"gm-empty",children:t})}function I({label:t,pressed:e,primary:n,...r}){let i=j("gm-button",n&&"gm-primary");return o("button",{type:"button",class:i,title:t,"aria-label":t,"aria-pressed":e,...r})}function he({label:t,options:e,chosen:n,onChoose:r}){return o("select",{"aria-label":t,title:t,value:n,onChange:i=>r(+i.currentTarget.value),children:e.map((i,s)=>o("option",{value:s,children:i},s))})}function le({among:t,program:e}){let{choose:n,selection:r,select:i}=O(),s=l=>{n(t[l]),Pe(t[l],r.place)||i({place:null})},a=t.map(l=>l.isCompiled?`compiled ${l.title}`:l.title);return o(he,{label:"Code",options:a,chosen:t.indexOf(e),onChoose:s})}function Ue(){let{showsChecks:t,setShowsChecks:e}=O();return o("label",{title:"Guards, frame states and the tests that feed them",children:[o("input",{type:"checkbox",checked:t,onChange:()=>e(!t)}),"checks"]})}function be(){let{remarks:t}=O().overview;return o(oe,{children:o(q,{text:t.join("; ")||"There is no code here."})})}var nn=`.gm-diagram {
  display: grid;
  grid-template: minmax(0, 1fr) / minmax(0, 1fr) 72px;
  min-width: 0;
}
.gm-canvas {
  height: 100%;
  overflow: auto;
  background: var(--shade);
  cursor: grab;
  user-select: none;
}
.gm-canvas > svg {
  display: block;
  margin: 0 auto;
  max-width: none;
}
.gm-canvas-tools {
  display: grid;
  grid-template: auto auto minmax(0, 1fr) / 1fr 1fr;
  gap: 3px;
  padding: 6px 4px;
  border-left: 1px solid var(--rule);
  font-size: 10.5px;
}
.gm-inspector .gm-canvas-tools .gm-button {
  padding: 0;
  min-height: 22px;
}
.gm-minimap {
  grid-column: span 2;
  width: 100%;
  height: calc(100% - 6px);
  margin-top: 6px;
  overflow: visible;
  cursor: pointer;
}
.gm-minimap * {
  vector-effect: non-scaling-stroke;
}
.gm-map-regions {
  fill: none;
  stroke: var(--rule);
}
.gm-map-cards {
  fill: color-mix(in srgb, var(--ink) 22%, var(--paper));
}
.gm-map-lit {
  fill: var(--blue);
}
.gm-minimap rect {
  fill: #2f81f714;
  stroke: var(--blue);
}
.gm-canvas text {
  fill: var(--text);
  white-space: pre;
}

.gm-frame {
  --tone: var(--faint);
}
.gm-frame.gm-loop {
  --tone: var(--blue);
}
.gm-frame rect {
  fill: color-mix(in srgb, var(--tone) 2%, transparent);
  stroke: color-mix(in srgb, var(--tone) 40%, transparent);
}
.gm-canvas .gm-frame text {
  fill: var(--tone);
  font-size: 11px;
  font-weight: 600;
  cursor: pointer;
}
.gm-collapsed {
  cursor: pointer;
}
.gm-collapsed rect {
  fill: color-mix(in srgb, var(--tone) 12%, var(--paper));
}
.gm-collapsed.gm-related rect {
  stroke: var(--blue);
  stroke-width: 2;
}

.gm-edge {
  --tone: color-mix(in srgb, var(--ink) 52%, var(--paper));
}
.gm-edge.gm-back {
  --tone: var(--blue);
}
.gm-edge.gm-lit {
  --tone: var(--violet);
}
.gm-edge-line {
  fill: none;
  stroke: var(--tone);
  stroke-width: 1.3;
}
.gm-back .gm-edge-line {
  stroke-dasharray: 5 3;
}
.gm-lit .gm-edge-line {
  stroke-width: 2.8;
}
.gm-edge-head {
  fill: var(--tone);
}
.gm-canvas .gm-edge text {
  fill: var(--faint);
  font-size: 10px;
  font-weight: 700;
}
.gm-wire {
  fill: none;
  stroke: var(--stroke);
}

.gm-card-box {
  fill: var(--paper);
  stroke: var(--stroke);
}
.gm-card-rule {
  stroke: var(--rule);
}
.gm-card-title {
  font-weight: 700;
}
.gm-canvas :is(.gm-card-tag, .gm-node-type) {
  fill: var(--faint);
  font-size: 10.5px;
  text-anchor: end;
}
.gm-open .gm-card-box {
  stroke-dasharray: 4 3;
}
.gm-active > .gm-card-box {
  stroke: var(--violet);
  stroke-width: 2;
}
.gm-card.gm-future,
.gm-edge.gm-future {
  opacity: 0.35;
}
.gm-node.gm-future {
  opacity: 0;
  pointer-events: none;
}

[data-kind] {
  --kind: var(--faint);
}
[data-kind="phi"] {
  --kind: var(--violet);
}
[data-kind="array"] {
  --kind: var(--green);
}
[data-kind="call"],
[data-kind="flow"] {
  --kind: var(--blue);
}
[data-kind="store"] {
  --kind: var(--amber);
}
[data-kind="python"] {
  --kind: var(--pink);
}
.gm-symbol {
  fill: var(--kind);
}
:is([data-kind="call"], [data-kind="check"], [data-kind="python"]) .gm-symbol {
  fill: var(--paper);
  stroke: var(--kind);
  stroke-width: 1.5;
}
.gm-node {
  cursor: pointer;
}
.gm-node > rect {
  fill: transparent;
}
.gm-node:hover > rect {
  fill: #8882;
}
.gm-node-name {
  fill: color-mix(in srgb, var(--kind) 80%, var(--ink));
}
.gm-node:is([data-kind="check"], [data-kind="flow"]) .gm-node-text {
  fill: var(--faint);
}
.gm-canvas .gm-node-sign {
  fill: var(--tone);
  font-weight: 700;
}
.gm-node[data-sign] > rect {
  fill: color-mix(in srgb, var(--tone) 15%, transparent);
}
.gm-node.gm-related > rect {
  fill: color-mix(in srgb, var(--blue) 14%, transparent);
  stroke: color-mix(in srgb, var(--blue) 40%, transparent);
}
.gm-node.gm-found > rect {
  fill: color-mix(in srgb, #fc0 30%, transparent);
}
.gm-node.gm-found .gm-node-text {
  text-decoration: underline;
}
.gm-node.gm-selected > rect {
  fill: color-mix(in srgb, var(--blue) 20%, transparent);
  stroke: var(--blue);
  stroke-width: 1.5;
}
.gm-node:is(.gm-input, .gm-user) > rect {
  fill: color-mix(in srgb, var(--tone) 8%, transparent);
  stroke: var(--tone);
  stroke-dasharray: 5 3;
}
.gm-node.gm-user > rect {
  stroke-dasharray: 1.5 2;
}
.gm-node.gm-active > rect {
  fill: color-mix(in srgb, var(--violet) 20%, transparent);
  stroke: var(--violet);
}
.gm-node.gm-removed {
  --kind: var(--red);
}
.gm-node.gm-removed .gm-node-text {
  fill: var(--faint);
  text-decoration: line-through;
}
`;var rn=`.gm-head {
  display: flex;
  justify-content: space-between;
  padding: 0 12px 0 4px;
  border-bottom: 1px solid var(--rule);
  background: var(--shade);
}
.gm-head svg {
  display: block;
  fill: none;
  stroke: var(--faint);
  stroke-width: 1.5;
}
.gm-tabs {
  display: flex;
  flex-wrap: wrap;
}
.gm-inspector:fullscreen,
.gm-inspector:fullscreen .gm-panel {
  display: flex;
  flex: 1;
  flex-direction: column;
  min-height: 0;
}
.gm-inspector:fullscreen .gm-panel > :is(.gm-split, .gm-listing) {
  flex: 1 1 0;
  max-height: none;
  resize: none;
}
.gm-bar {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px 8px;
  padding: 7px 10px;
}
.gm-bar + .gm-bar {
  padding-top: 0;
}
.gm-spacer {
  flex: 1;
}
.gm-group {
  display: inline-flex;
  flex-wrap: wrap;
}
.gm-inspector .gm-group > .gm-button:not(:first-child) {
  margin-left: -1px;
  border-start-start-radius: 0;
  border-end-start-radius: 0;
}
.gm-inspector .gm-group > .gm-button:not(:last-child) {
  border-start-end-radius: 0;
  border-end-end-radius: 0;
}
.gm-group > :is([aria-pressed="true"], .gm-primary) {
  position: relative;
}
.gm-meter {
  height: 6px;
  border-radius: 3px;
  background: linear-gradient(to right, var(--tone, var(--blue)) var(--share), var(--rule) 0);
}
.gm-hint {
  color: var(--faint);
  font-size: 12px;
  white-space: nowrap;
}
.gm-counter {
  min-width: 7ch;
  color: var(--faint);
  text-align: right;
  font-variant-numeric: tabular-nums;
}
.gm-footer {
  border-top: 1px solid var(--rule);
  background: var(--shade);
}
.gm-source-view .gm-footer .gm-bar {
  min-height: 41px;
}
.gm-caption {
  display: flex;
  align-items: baseline;
  gap: 8px;
  border-top: 1px solid var(--rule);
  background: var(--shade);
  overflow-wrap: anywhere;
}
.gm-caption.gm-error {
  background: color-mix(in srgb, var(--red) 10%, var(--paper));
}
.gm-caption b {
  color: var(--tone, var(--green));
}
.gm-badge {
  flex: 0 0 76px;
  border-radius: 10px;
  background: var(--tone);
  color: var(--paper);
  font-size: 12px;
  font-weight: 600;
  text-align: center;
}
.gm-added {
  color: var(--green);
  font-size: 12px;
}
.gm-taken {
  color: var(--red);
  font-size: 12px;
}
.gm-offers code {
  color: var(--faint);
  font-size: 11px;
}
.gm-legend {
  gap: 2px 12px;
  padding: 5px 10px;
  color: var(--faint);
  font-size: 11px;
}
.gm-legend span {
  display: inline-flex;
  align-items: center;
  gap: 4px;
}

.gm-split {
  display: grid;
  grid-template: minmax(0, 1fr) / minmax(0, 2fr) minmax(0, 3fr);
  --height: clamp(240px, var(--lines, 99) * 19px + 30px, 540px);
  height: var(--height);
  border-top: 1px solid var(--rule);
  overflow: hidden;
  resize: vertical;
}
.gm-halves {
  grid-template-columns: repeat(2, minmax(0, 1fr));
}
.gm-side {
  display: flex;
  flex-direction: column;
  border-right: 1px solid var(--rule);
}
.gm-side > .gm-listing {
  flex: 1 1 0;
}
.gm-details {
  flex: 0 0 auto;
  max-height: 50%;
  overflow: auto;
}
.gm-details > .gm-code {
  display: block;
}
.gm-details dl {
  display: grid;
  grid-template-columns: max-content 1fr;
  gap: 3px 10px;
  margin: 6px 0;
  font-size: 12px;
}
.gm-details dt {
  color: var(--faint);
}
.gm-details dd {
  display: flex;
  flex-wrap: wrap;
  align-content: start;
  gap: 3px 5px;
  margin: 0;
}
.gm-inspector .gm-details pre {
  color: var(--faint);
  font-size: 11px;
  white-space: pre-wrap;
}
.gm-editor .gm-bar {
  padding: 3px 0;
  gap: 4px;
}
.gm-editor textarea {
  width: 100%;
  resize: none;
}
.gm-inspector .gm-editor label {
  display: flex;
  margin-top: 3px;
}
.gm-editor label span {
  flex: 0 0 76px;
  color: var(--faint);
  font-size: 12px;
}
.gm-editor input {
  flex: 1;
  min-width: 0;
}

.gm-facts {
  margin: 0;
  padding: 6px 10px;
  border-top: 1px solid var(--rule);
  background: var(--shade);
  list-style: none;
  max-height: 150px;
  overflow: auto;
}
.gm-facts li {
  display: flex;
  align-items: baseline;
  padding: 1px 0;
}
.gm-fused {
  gap: 4px;
  max-height: 80px;
  overflow: auto;
}
.gm-fused .gm-hint {
  margin-right: 6px;
}
.gm-facts .gm-timing {
  align-items: center;
}
.gm-timing .gm-meter {
  flex: 0 1 200px;
}
.gm-timing span + span {
  margin-left: 10px;
}
.gm-facts b {
  flex: 0 0 92px;
  color: var(--tone, var(--faint));
  font-weight: 600;
}

@container (width < 760px) {
  .gm-split {
    grid-template: 176px minmax(0, 1fr) / minmax(0, 1fr);
    height: calc(var(--height) + 140px);
  }
  .gm-halves {
    grid-template-rows: minmax(0, 2fr) minmax(0, 1fr);
    height: calc(var(--height) + 200px);
  }
  .gm-inspector input[type="search"] {
    width: 112px;
  }
  .gm-inspector input[type="range"] {
    flex-basis: 40px;
  }
  .gm-inspector .gm-group > .gm-button {
    padding-inline: 6px;
  }
  .gm-panel > .gm-bar {
    column-gap: 5px;
  }
  .gm-side {
    border-right: 0;
    border-bottom: 2px solid var(--stroke);
  }
  .gm-graph-view .gm-side {
    flex-direction: row;
  }
  .gm-graph-view .gm-details {
    flex: 0 0 42%;
    max-height: none;
    border-top: 0;
  }
  .gm-side > .gm-listing {
    min-width: 0;
  }
  .gm-source-view .gm-types {
    display: none;
  }
}
`;var on=`.gm-listing {
  padding: 4px 0;
  overflow: auto;
}
.gm-listing > pre {
  padding: 0 10px;
}
.gm-source-view > .gm-listing,
.gm-pairs {
  max-height: 720px;
}
.gm-line {
  display: flex;
  align-items: baseline;
  padding-right: 8px;
  border-left: 3px solid transparent;
  font: 12px / 19px var(--mono);
  cursor: default;
}
.gm-line:hover {
  background-image: linear-gradient(#8881, #8881);
}
.gm-gutter {
  flex: 0 0 4.6ch;
  padding-right: 1.2ch;
  color: var(--faint);
  text-align: right;
  white-space: nowrap;
  user-select: none;
}
.gm-code {
  flex: 1 1 0;
  min-width: 0;
  font: 12px / 19px var(--mono);
  white-space: pre-wrap;
  overflow-wrap: anywhere;
  tab-size: 4;
  --hang: calc((var(--indent) + 4) * 1ch);
  padding-left: var(--hang);
  text-indent: calc(-1 * var(--hang));
}
.gm-code::after {
  content: "\\200b";
}
.gm-code mark {
  border-radius: 3px;
  background: color-mix(in srgb, var(--blue) 26%, var(--paper));
  color: inherit;
  box-shadow: 0 1.5px var(--blue);
}
[data-sign] .gm-code mark {
  background: color-mix(in srgb, var(--tone) 30%, var(--paper));
  box-shadow: 0 1.5px var(--tone);
}
.gm-guides {
  flex: 0 0 calc(var(--depth) * 2ch);
  align-self: stretch;
  background: repeating-linear-gradient(to right, var(--rule) 0 1px, transparent 1px 2ch);
}
.gm-quiet {
  color: var(--faint);
}
.gm-keyword {
  color: var(--violet);
}
.gm-string {
  color: var(--green);
}
.gm-number {
  color: var(--blue);
}
.gm-comment {
  color: var(--faint);
  font-style: italic;
}
.gm-heading .gm-code {
  font-weight: 700;
}
.gm-types {
  max-width: 30%;
  padding-left: 2ch;
  color: var(--faint);
  font-size: 11px;
  text-align: right;
}
.gm-kind {
  flex: 0 0 92px;
  padding-left: 6px;
  color: var(--faint);
  font-size: 10.5px;
}

.gm-line[data-tier],
.gm-line[data-sign] {
  border-left-color: var(--tone);
}
.gm-line[data-tier="python"] {
  border-left-color: var(--rule);
}
.gm-source-view .gm-line[data-tier]:not([data-tier="python"]),
.gm-line[data-sign] {
  background-color: color-mix(in srgb, var(--tone) 10%, var(--paper));
}
.gm-line[data-sign] .gm-gutter {
  color: var(--tone);
  font-weight: 700;
}
.gm-line.gm-related {
  background-image: linear-gradient(to right, #2f81f740 4.6ch, #2f81f714 0);
}
.gm-line:is(.gm-related, .gm-selected):not([data-sign]) .gm-gutter {
  color: var(--blue);
  font-weight: 700;
}
.gm-line.gm-selected {
  box-shadow:
    inset 0 1px var(--blue),
    inset 0 -1px var(--blue);
  background-image: linear-gradient(#2f81f714, #2f81f714);
}

.gm-source-view .gm-line {
  flex-wrap: wrap;
}
.gm-time {
  flex: 0 0 72px;
  font-size: 11px;
  font-weight: 700;
  text-align: right;
}
.gm-tier {
  flex: 0 0 58px;
  color: var(--tone);
  font: 600 11px / 19px var(--jp-ui-font-family, sans-serif);
  text-align: right;
}
.gm-ditto {
  align-self: stretch;
  border-right: 2px dotted color-mix(in srgb, var(--tone) 55%, transparent);
}
.gm-line:not(:hover, .gm-selected) .gm-ditto span {
  opacity: 0;
}
.gm-line:is(:hover, .gm-selected) .gm-ditto {
  border: 0;
}
[data-tier="python"] .gm-tier {
  font-weight: 400;
}
.gm-reason {
  flex: 0 0 100%;
  padding: 0 0 3px 46px;
  color: color-mix(in srgb, var(--tone) 75%, var(--ink));
  font: 12px / 17px var(--jp-ui-font-family, sans-serif);
  overflow-wrap: anywhere;
}
.gm-source-view .gm-reason::before {
  content: "\u21B3 ";
}
.gm-key {
  padding-left: 6px;
  margin-right: 6px;
  border-left: 3px solid var(--tone);
  font-size: 12px;
  line-height: 14px;
}

.gm-timeline {
  display: flex;
  align-items: center;
  gap: 14px;
  padding: 9px 10px;
  border-bottom: 1px solid var(--rule);
}
.gm-timeline > span {
  display: grid;
  font-size: 17px;
  line-height: 1.2;
}
.gm-timeline > div {
  display: flex;
  flex: 1;
  gap: 2px;
  min-width: 0;
}
.gm-inspector .gm-timeline button {
  container-type: inline-size;
  flex-basis: 0;
  height: 38px;
  border-bottom: 3px solid var(--tone);
  border-radius: 4px 4px 0 0;
  background: color-mix(in srgb, var(--tone) 17%, var(--paper));
  font-size: 11px;
  line-height: 14px;
}
.gm-inspector .gm-timeline button:is(:hover, [aria-pressed="true"]) {
  background: color-mix(in srgb, var(--tone) 32%, var(--paper));
}
.gm-timeline button span {
  display: grid;
  padding-left: 7px;
  text-align: left;
  white-space: nowrap;

  @container (width < 78px) {
    display: none;
  }
}
`;var sn=`.gm-matrices {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(236px, 1fr));
  gap: 10px;
  padding: 10px;
  max-height: 334px;
  overflow: auto;
}
.gm-matrices + .gm-bar {
  padding-top: 0;
}
.gm-matrix {
  display: flex;
  align-items: center;
  gap: 10px;
  margin: 0;
}
.gm-matrix svg {
  flex: 0 0 96px;
  height: 96px;
  fill: var(--tone);
  shape-rendering: crispEdges;
  overflow: visible;
}
.gm-plot {
  fill: var(--shade);
  stroke: var(--stroke);
  vector-effect: non-scaling-stroke;
}
.gm-matrix figcaption {
  display: grid;
  flex: 0 1 140px;
  gap: 2px;
  color: var(--faint);
  font-size: 11.5px;
  overflow-wrap: anywhere;
}
.gm-matrix b {
  color: var(--ink);
  font: 700 13px var(--mono);
}
.gm-matrix .gm-chip {
  color: var(--tone);
}
.gm-pairs {
  padding: 0;
  border-top: 1px solid var(--rule);
}
.gm-inspector .gm-pairs > * {
  display: grid;
  grid-template-columns: 34px minmax(0, 2fr) 26px minmax(0, 3fr);
  padding: 3px 8px 3px 0;
  border-left: 3px solid transparent;
}
.gm-pairs > * + * {
  border-top: 1px solid color-mix(in srgb, var(--rule) 50%, var(--paper));
}
.gm-pairs .gm-divider span {
  grid-column: 2 / span 2;
}
.gm-pairs .gm-divider span + span {
  grid-column: 4;
}
.gm-pairs .gm-reason {
  grid-column: 2 / -1;
  padding: 2px 0 0;
}
.gm-pairs mark {
  background: color-mix(in srgb, var(--tone) 14%, var(--paper));
  box-shadow: none;
  font-weight: 700;
}
.gm-pairs mark::after {
  content: attr(data-label);
  padding: 0 2px;
  color: var(--tone);
  font: 600 9px / 1 var(--jp-ui-font-family, sans-serif);
  vertical-align: 3px;
}
.gm-made .gm-code {
  display: block;
}
.gm-line:not(.gm-changed) > .gm-made {
  opacity: 0.55;
}
.gm-arrow {
  color: var(--green);
}

@container (width < 760px) {
  .gm-inspector .gm-pairs > * {
    grid-template-columns: 34px minmax(0, 1fr);
  }
  .gm-inspector .gm-pairs > .gm-divider,
  .gm-line:not(.gm-changed) > :is(.gm-arrow, .gm-made) {
    display: none;
  }
}
`;var an=`/* Every colour is mixed with the theme's text or background, so one sheet serves light and dark. */

.gm-inspector {
  --paper: var(--jp-layout-color1, var(--vscode-editor-background, Canvas));
  --ink: var(--jp-content-font-color0, var(--vscode-editor-foreground, CanvasText));
  --text: color-mix(in srgb, var(--ink) 86%, var(--paper));
  --faint: color-mix(in srgb, var(--ink) 60%, var(--paper));
  --rule: color-mix(in srgb, var(--ink) 15%, var(--paper));
  --stroke: color-mix(in srgb, var(--ink) 32%, var(--paper));
  --shade: color-mix(in srgb, var(--ink) 3.5%, var(--paper));
  --green: color-mix(in srgb, #0aa871 78%, var(--ink));
  --blue: color-mix(in srgb, #2f81f7 84%, var(--ink));
  --amber: color-mix(in srgb, #e88700 80%, var(--ink));
  --red: color-mix(in srgb, #f0414b 82%, var(--ink));
  --violet: color-mix(in srgb, #9560f5 84%, var(--ink));
  --pink: color-mix(in srgb, #e8479b 82%, var(--ink));
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
  container-type: inline-size;
  margin: 6px 0 4px;
  border: 1px solid var(--rule);
  border-radius: 8px;
  overflow: hidden;
  background: var(--paper);
  color: var(--text);
  font: 13px / 1.45 var(--jp-ui-font-family, system-ui, sans-serif);

  & * {
    box-sizing: border-box;
  }
  & code,
  & pre,
  & textarea,
  & input[type="text"] {
    font: 12px / 1.5 var(--mono);
    color: inherit;
  }
  & pre {
    margin: 0;
  }
  & p {
    margin: 0;
  }
  & :focus-visible {
    outline: 2px solid var(--blue);
    outline-offset: -2px;
  }
  & button {
    font: inherit;
    color: inherit;
    background: none;
    border: 0;
    padding: 0;
    cursor: pointer;
  }
  & button:disabled {
    opacity: 0.45;
    cursor: default;
  }
  & select,
  & textarea,
  & input:is([type="search"], [type="text"]),
  & .gm-button {
    min-height: 26px;
    padding: 2px 9px;
    border: 1px solid var(--rule);
    border-radius: 6px;
    background: var(--paper);
    color: inherit;
  }
  & select,
  & input[type="search"] {
    font: inherit;
    max-width: 220px;
  }
  & input[type="search"] {
    width: 140px;
  }
  & input[type="range"] {
    flex: 1 1 90px;
    min-width: 0;
  }
  & input {
    accent-color: var(--blue);
  }
  & label {
    display: inline-flex;
    align-items: center;
    gap: 4px;
  }
  & .gm-button {
    display: inline-flex;
    align-items: center;
    justify-content: center;
    gap: 6px;
    min-width: 28px;
  }
  & .gm-button:hover:enabled {
    border-color: var(--stroke);
  }
  & .gm-button[aria-pressed="true"] {
    border-color: var(--blue);
    background: color-mix(in srgb, var(--blue) 12%, var(--paper));
  }
  & .gm-button.gm-primary {
    min-width: 58px;
    border-color: var(--blue);
    background: var(--blue);
    color: var(--paper);
    font-weight: 600;
  }
  & .gm-link {
    color: var(--faint);
    text-decoration: underline dotted;
  }
  & .gm-chip {
    display: inline-block;
    padding: 0 6px;
    border: 1px solid var(--tone, var(--rule));
    border-radius: 5px;
    font: 11px / 16px var(--mono);
    overflow-wrap: anywhere;
    text-align: left;
  }
  & .gm-chip.gm-input {
    border-style: dashed;
  }
  & .gm-chip.gm-user {
    border-style: dotted;
  }
  & .gm-chip.gm-selected {
    --tone: var(--blue);
    background: color-mix(in srgb, var(--blue) 15%, var(--paper));
  }
  & .gm-tabs button {
    padding: 8px 12px 6px;
    border-bottom: 2px solid transparent;
    color: var(--faint);
  }
  & .gm-tabs button:hover {
    color: var(--text);
  }
  & .gm-tabs [aria-selected="true"] {
    border-color: var(--blue);
    color: var(--ink);
    font-weight: 600;
  }
  & .gm-caption {
    padding: 7px 10px;
  }
  & .gm-remark {
    padding: 0 10px 7px;
  }
  & .gm-empty {
    padding: 36px 24px;
    text-align: center;
    color: var(--faint);
  }
  & .gm-details {
    padding: 8px 10px;
    border-top: 1px solid var(--rule);
    background: var(--shade);
  }
  & .gm-divider {
    width: 100%;
    padding: 2px 10px;
    background: var(--shade);
    color: var(--faint);
    font-size: 11px;
    text-align: left;
  }

  & [data-tier="native"],
  & [data-sign="+"],
  & [data-holds="true"] {
    --tone: var(--green);
  }
  & [data-tier="library"],
  & .gm-input,
  & [data-format],
  & [data-label] {
    --tone: var(--blue);
  }
  & [data-tier="python"] {
    --tone: var(--faint);
  }
  & [data-tier="slow"],
  & [data-holds="false"],
  & .gm-user,
  & [data-format="dense"],
  & [data-label="dense"] {
    --tone: var(--amber);
  }
  & [data-tier="exit"] {
    --tone: var(--pink);
  }
  & [data-sign="-"],
  & .gm-error {
    --tone: var(--red);
  }
  & [data-band] {
    --band: #f5b301;
  }
  & [data-band="1"] {
    --band: #14b8a6;
  }
  & [data-band="2"] {
    --band: #c061f0;
  }
  & [data-band="3"] {
    --band: #f9735b;
  }
  & [data-band="4"] {
    --band: #3b9cf6;
  }
  & :is(.gm-line, .gm-chip)[data-band] {
    background-color: color-mix(in srgb, var(--band) 15%, var(--paper));
  }
  & .gm-line[data-band]:is(.gm-related, .gm-selected) {
    background: color-mix(in srgb, var(--band) 34%, var(--paper));
  }
  & .gm-line[data-band].gm-related {
    border-left-color: var(--blue);
  }
  & [data-event] {
    --tone: var(--blue);
  }
  & [data-event="write"],
  & [data-event="mature"] {
    --tone: var(--green);
  }
  & [data-event="phi"],
  & [data-event="argument"] {
    --tone: var(--violet);
  }
  & [data-event="remove"] {
    --tone: var(--red);
  }
  & [data-event="densification"] {
    --tone: var(--amber);
  }
}
`;function _e(t,e){let[n,r,i,s,a,l,c]=t.rows[e];return{id:n,name:r,text:i,type:s,kind:a,inputs:l,place:c.length?c:null}}function Q({name:t,text:e}){return t&&e?`${t} = ${e}`:t||e}function ce(t){return t.flatMap(e=>"arms"in e?e.arms.flatMap(ce):e)}var vt=28,[Ge,ln,lr,cr,xt,pr,Me]=[10,18,12,8,14,44,16];function dn(t,e){let n=un(t,e),r=qe(n.width+2*Me,n.height+2*Me,n.spine+Me);return bt(r,n,Me,Me),r}function qe(t,e,n){return{width:t,height:e,spine:n,...{cards:[],frames:[],collapsed:[],edges:[]},entries:new Map,exits:[]}}function bt(t,e,n,r){for(let i of[...e.cards,...e.frames,...e.collapsed])i.x+=n,i.y+=r;for(let i of[...e.edges,...e.exits])i.points=i.points.map(s=>[s[0]+n,s[1]+r]);t.cards.push(...e.cards),t.frames.push(...e.frames),t.collapsed.push(...e.collapsed),t.edges.push(...e.edges)}var Ee=t=>t.points[t.points.length-1],Te=(t,e)=>t.points.push([Ee(t)[0],e]),mn=(t,e)=>t.points.push([e,Ee(t)[1]]);function cn(t,e){let n=new Set(e.map(c=>c.id)),r=e.flatMap(c=>c.to.map(([d,m])=>({from:c.id,to:d,label:m}))),i=e.length===1?r:r.filter(({to:c})=>!n.has(c)),s=[...new Map(i.map(c=>[c.to,c])).values()],a=qe(t.width,t.height,t.width/2),l=Math.min(pr,t.width/2/s.length);return a.entries=new Map(e.map(c=>[c.id,a.spine])),a.exits=s.map((c,d)=>({...c,label:e.length===1?c.label:"",isBack:!1,points:[[a.spine+d*l,t.height]]})),a}function dr(t,e){if(!("arms"in t)){let r=e.card(t);return{...cn(r,[t]),cards:[{what:t,x:0,y:0,...r}]}}let n=e.collapsed(t);return n?{...cn(n,ce([t])),collapsed:[{what:t,x:0,y:0,...n}]}:mr(t,e)}function mr(t,e){let n=t.arms.filter(c=>c.length).map(c=>un(c,e)),r=vt+Math.max(...n.map(c=>c.height))+Ge,i=qe(0,r,0),s={what:t,x:0,y:0,width:0,height:r};i.frames.push(s);let a=Math.max(Ge,e.labelWidth(t)+Ge-n[0].spine),l=n.map(c=>{bt(i,c,a,vt);for(let[m,g]of c.entries)i.entries.set(m,a+g);for(let m of c.exits)Te(m,r);i.exits.push(...c.exits);let d=a+c.spine;return a+=c.width+ln,d});return i.width=s.width=a-ln+Ge,i.spine=(l[0]+l[l.length-1])/2,i}function pn(t,e,n){let r=[...e,0];for(let i of t.sort((s,a)=>s.last-s.first-(a.last-a.first))){let s=Math.max(...r.slice(i.first,Math.max(i.last,i.first+1)))+lr;for(let a=Math.max(0,i.first-1);a<=i.last;a++)r[a]=Math.max(r[a],s);i.x=n*s}return Math.max(...r)}function un(t,e){let n=t.map(u=>dr(u,e)),r=n.length,i=new Map(n.flatMap((u,h)=>[...u.entries.keys()].map(_=>[_,h]))),s=new Map,a=new Map;n.forEach((u,h)=>{for(let{to:_}of u.exits){let x=i.get(_)??r;x<=h?a.set(_,{first:x,last:h+1,x:0}):x>h+1&&!s.has(_)&&s.set(_,{first:h+1,last:x,x:0})}});let l=pn([...a.values()],n.map(u=>u.spine),-1),c=pn([...s.values()],n.map(u=>u.width-u.spine),1),d=qe(l+c,0,l),m=u=>{let h=n[i.get(u)];return l-h.spine+h.entries.get(u)},g=[],f=[],p=0;for(let u=0;u<=r;u++){let h=f.filter(({to:v})=>i.get(v)===u);f=f.filter(({to:v})=>i.get(v)!==u);let _=[],x=[];for(let v of n[u-1]?.exits??[]){let w=i.get(v.to)??r,k=w<u?a.get(v.to):w>u||u===r?s.get(v.to):null;(w<u?x:w===u&&u<r?h:f).push(v),k&&_.push([v,l+k.x])}_.push(...h.map(v=>[v,m(v.to)])),p=ur(_,p),u>0&&u<r&&(p=Math.max(p+xt,g[u-1]+n[u-1].height+2*xt));for(let v of x){let w=i.get(v.to),k=!("arms"in t[w]);v.isBack=!0,Te(v,g[w]+(k?11:-6)),mn(v,k?l-n[w].spine:m(v.to))}for(let v of h)Te(v,p+(n[u].frames.length?vt:0));d.edges.push(...h,...x),u<r&&(g.push(p),bt(d,n[u],l-n[u].spine,p),p+=n[u].height)}d.height=p,d.exits=f;for(let u of f)Te(u,p);for(let u of n[0]?.entries.keys()??[])d.entries.set(u,m(u));return d}function ur(t,e){let n=t.filter(([a,l])=>Math.abs(Ee(a)[0]-l)>.5),r=([a,l])=>Ee(a)[0]*Math.sign(Ee(a)[0]-l),i=new Map,s=e;for(let[a,l]of n.sort((c,d)=>r(c)-r(d)))i.has(a.to)||(s+=i.size?cr:xt+2,i.set(a.to,s)),Te(a,i.get(a.to)),mn(a,l);return s}function Ze(t,e){let n=t.filter((s,a)=>{let[l,c]=[t[a-1],t[a+1]];return!l||!c?!0:!(l[0]===s[0]&&l[1]===s[1])&&!(l[0]===s[0]&&s[0]===c[0]&&s[1]!==c[1])}),r=(s,a)=>{let l=Math.hypot(a[0]-s[0],a[1]-s[1])||1,c=Math.min(e/l,.5);return[s[0]+(a[0]-s[0])*c,s[1]+(a[1]-s[1])*c]};return n.map((s,a)=>a===0?`M${s}`:a===n.length-1?`L${s}`:`L${r(s,n[a-1])}Q${s} ${r(s,n[a+1])}`).join("")}var wt=12,[yt,Ye,fn,gr,gn,fr]=[22,18,5,6,52,.875],ye={phi:["M0 -4.2L4.2 0 0 4.2-4.2 0Z","phi or parameter"],value:["M-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0","value"],array:["M-3.4-3.4h6.8v6.8h-6.8Z","new array"],call:["M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0","call"],store:["M-4-3.2h8L0 4Z","store"],flow:["M-3-4L4 0-3 4Z","control"],check:["M-3.5 0l2.5 3 4.5-6","check"],python:["M-3-3L3 3M3-3L-3 3","left to Python"]};function hn(t){return t.length>gn?`${t.slice(0,gn-1)}\u2026`:t}function _n(t){let e=new Map,n=new Map;t.forEach((s,a)=>{if(s.sign!=="-"){for(let l of s.kind==="phi"?[]:s.inputs)n.get(e.get(l)??-1)?.push(a);e.set(s.id,a),n.set(a,[])}});let r=[],i=[];for(let[s,a]of n){a.includes(s+1)&&i.push({from:s,users:[s+1],lane:0});let l=a.filter(m=>m>s+1);if(!l.length)continue;let c=r.findIndex(m=>m<=s),d=c<0?r.length:c;d>=gr||(r[d]=l[l.length-1],i.push({from:s,users:l,lane:d+1}))}return i}var vn=t=>13+fn*Math.max(0,...t.map(e=>e.lane)),xn=t=>t.some(e=>e.sign),bn=t=>t.place?`line ${t.place[1]}`:"";function yn(t,e,n){let{rows:r}=e,i=vn(_n(r))+20+(xn(r)?10:0),s=r.map(c=>{let d=c.type?n(c.type)*fr+14:0;return i+n(hn(c.room??Q(c)))+d}),a=n(t.title)+n(e.tag===void 0?bn(t):"mature")+26,l=(t.title?yt:0)+r.length*Ye+(r.length?6:0);return{width:2*Math.ceil(Math.max(a,...s)/2),height:Math.max(l,10)}}function wn({placed:t,content:e,stateOf:n,onPick:r}){let{what:i,x:s,y:a,width:l,height:c}=t,{rows:d}=e,m=_n(d),g=vn(m),f=h=>(i.title?yt:0)+3+Ye*(h+.5),p=g+10+(xn(d)?10:0),u=({from:h,lane:_},x)=>{let v=_?g-3-fn*_:g;return[h,h,x,x].map((w,k)=>[k%3?v:g,f(w)])};return o("g",{class:j("gm-card",e.state),"data-card":i.id,transform:`translate(${s} ${a})`,children:[o("rect",{class:"gm-card-box",width:l,height:c,rx:6}),i.title&&o($,{children:[d.length>0&&o("path",{class:"gm-card-rule",d:`M0 ${yt}H${l}`}),o("text",{class:"gm-card-title",x:9,y:15,children:i.title}),o("text",{class:"gm-card-tag",x:l-8,y:15,children:e.tag??bn(i)})]}),o("path",{class:"gm-wire",d:m.flatMap(h=>h.users.map(_=>Ze(u(h,_),4))).join("")}),d.map((h,_)=>{let x=hn(Q(h)),v=x.slice(0,h.name.length);return o("g",{class:j("gm-node",h.state,n(h)),"data-kind":h.kind,"data-sign":h.sign,transform:`translate(0 ${f(_)})`,onClick:()=>r(h),children:[o("title",{children:`${Q(h)}${h.type&&`
${h.type}`}`}),o("rect",{x:2,y:-Ye/2,width:l-4,height:Ye,rx:3}),o("path",{class:"gm-symbol",transform:`translate(${g} 0)`,d:ye[h.kind][0]}),h.sign&&o("text",{class:"gm-node-sign",x:g+8,y:4,children:h.sign==="+"?"+":"\u2212"}),o("text",{class:"gm-node-text",x:p,y:4,children:[o("tspan",{class:"gm-node-name",children:v}),x.slice(v.length)]}),h.type&&o("text",{class:"gm-node-type",x:l-8,y:4,children:h.type})]},_)})]})}var hr=0,kn=0;function Xe(t){if(++hr%10==0&&Date.now()-kn>=50){kn=Date.now(),setTimeout(t,0);return}let{port1:e,port2:n}=new MessageChannel;e.onmessage=()=>{e.close(),t()},n.postMessage(void 0)}var Le=class t{diff(e,n,r={}){let i;typeof r=="function"?(i=r,r={}):"callback"in r&&(i=r.callback);let s=this.castInput(e,r),a=this.castInput(n,r),l=this.removeEmpty(this.tokenize(s,r)),c=this.removeEmpty(this.tokenize(a,r));return this.diffWithOptionsObj(l,c,r,i)}diffWithOptionsObj(e,n,r,i){var s;let a=M=>{let b=[];for(let A=M;A;){let R=A.previousComponent;delete A.previousComponent,b.push(A),A=R}b.reverse(),p&&(b=this.expandDiscarded(b,p,r));let P=this.buildValues(b,n,e);if(P=this.postProcess(P,r),i){Xe(function(){i(P)});return}else return P},l=1,c=e.length+n.length;r.maxEditLength!=null&&(c=Math.min(c,r.maxEditLength));let d=(s=r.timeout)!==null&&s!==void 0?s:1/0,m=Date.now()+d,g=e.map(M=>this.normalizeToken(M,r)),f=n.map(M=>this.normalizeToken(M,r)),p=this.buildDiscardPlan(e,n,g,f,r),u=p?p.discard.oldSkNorm:g,h=p?p.discard.newSkNorm:f,_=h.length,x=u.length;if(p&&(c-=p.discard.discardedOld+p.discard.discardedNew),c<0){i&&Xe(function(){i(void 0)});return}let v={oldPos:-1,lastComponent:void 0},w=this.extractCommon(v,h,u,0,r);if(v.oldPos+1>=x&&w+1>=_)return a(v.lastComponent);let k=_+1,C=new Array(x+_+3);C[k]=v;let S=-1/0,T=1/0;v.oldPos+1>=x&&(T=-1),w+1>=_&&(S=1);let N=()=>{for(let M=Math.max(S,-l);M<=Math.min(T,l);M+=2){let b,P=C[k+M-1],A=C[k+M+1];P&&(C[k+M-1]=void 0);let R=A&&A.oldPos-M<_,B=P&&P.oldPos+1<x;if(!R&&!B){C[k+M]=void 0;continue}if(!B||R&&P.oldPos<A.oldPos?b=this.addToPath(A,!0,!1,0,r):b=this.addToPath(P,!1,!0,1,r),w=this.extractCommon(b,h,u,M,r),b.oldPos+1>=x&&w+1>=_)return a(b.lastComponent)||!0;C[k+M]=b,b.oldPos+1>=x&&(T=Math.min(T,M-1)),w+1>=_&&(S=Math.max(S,M+1))}l++};if(i)(function M(){Xe(function(){if(l>c||Date.now()>m)return i(void 0);N()||M()})})();else for(;l<=c&&Date.now()<=m;){let M=N();if(M)return M}}addToPath(e,n,r,i,s){let a=e.lastComponent;return a&&!s.oneChangePerToken&&a.added===n&&a.removed===r?{oldPos:e.oldPos+i,lastComponent:{count:a.count+1,added:n,removed:r,previousComponent:a.previousComponent}}:{oldPos:e.oldPos+i,lastComponent:{count:1,added:n,removed:r,previousComponent:a}}}extractCommon(e,n,r,i,s){let a=n.length,l=r.length,c=e.oldPos,d=c-i,m=0;for(;d+1<a&&c+1<l&&this.equals(r[c+1],n[d+1],s);)d++,c++,m++,s.oneChangePerToken&&(e.lastComponent={count:1,previousComponent:e.lastComponent,added:!1,removed:!1});return m&&!s.oneChangePerToken&&(e.lastComponent={count:m,previousComponent:e.lastComponent,added:!1,removed:!1}),e.oldPos=c,d}equals(e,n,r){return r.comparator?r.comparator(e,n):e===n}normalizeToken(e,n){return n.ignoreCase&&typeof e=="string"?e.toLowerCase():e}buildDiscardPlan(e,n,r,i,s){if(s.comparator||this.equals!==t.prototype.equals)return;let a=Math.min(r.length,i.length),l=0;for(;l<a&&r[l]===i[l];)l++;let c=new Set;for(let p=l;p<r.length;p++)c.add(r[p]);let d=new Set;for(let p=l;p<i.length;p++)d.add(i[p]);function m(p,u){let h=[],_=[];for(let x=l;x<p.length;x++)!Number.isNaN(p[x])&&u.has(p[x])&&(h.push(p[x]),_.push(x));return{skNorm:h,skToOrig:_}}let g=m(r,d),f=m(i,c);return{prefixLen:l,discard:{oldSkNorm:g.skNorm,newSkNorm:f.skNorm,oldSkToOrig:g.skToOrig,newSkToOrig:f.skToOrig,discardedOld:r.length-l-g.skNorm.length,discardedNew:i.length-l-f.skNorm.length}}}expandDiscarded(e,n,r){let{prefixLen:i,discard:s}=n,a=i+s.discardedOld+s.oldSkNorm.length,l=i+s.discardedNew+s.newSkNorm.length,c=[];function d(u,h,_){if(r.oneChangePerToken)for(let x=0;x<u;x++)c.push({added:h,removed:_,count:1});else u&&c.push({added:h,removed:_,count:u})}d(i,!1,!1);let m=0,g=0,f=i,p=i;for(let u of e)if(u.added)g+=u.count;else if(u.removed)m+=u.count;else{let h=0;for(let _=0;_<u.count;_++){let x=s.oldSkToOrig[m++],v=s.newSkToOrig[g++];(x!==f||v!==p)&&(d(h,!1,!1),h=0,d(x-f,!1,!0),d(v-p,!0,!1)),h++,f=x+1,p=v+1}d(h,!1,!1)}return d(a-f,!1,!0),d(l-p,!0,!1),c}removeEmpty(e){let n=[];for(let r=0;r<e.length;r++)e[r]&&n.push(e[r]);return n}castInput(e,n){return e}tokenize(e,n){return Array.from(e)}join(e){return e.join("")}postProcess(e,n){return e}get useLongestToken(){return!1}buildValues(e,n,r){let i=e.length,s=0,a=0,l=0;for(;s<i;s++){let c=e[s];if(c.removed)c.value=this.join(r.slice(l,l+c.count)),l+=c.count;else{if(!c.added&&this.useLongestToken){let d=n.slice(a,a+c.count);d=d.map(function(m,g){let f=r[l+g];return f.length>m.length?f:m}),c.value=this.join(d)}else c.value=this.join(n.slice(a,a+c.count));a+=c.count,c.added||(l+=c.count)}}return e}};var kt=class extends Le{tokenize(e){return e.slice()}join(e){return e}removeEmpty(e){return e}},Sn=new kt;function Ae(t,e,n){return Sn.diff(t,e,n)}var _r="and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield True False None",vr=new RegExp(["(?<comment>#.*|^%%.*)",String.raw`(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`,String.raw`(?<keyword>(?:${_r.replaceAll(" ","|")})(?![\p{L}\d_]))`,String.raw`(?<quiet>_sparse\.(?:lazy\.)?)`,String.raw`(?<number>\d[\d_.]*(?:e[-+]?\d+)?j?)`,String.raw`[\p{L}_][\p{L}\d_]*|[^]`].join("|"),"gu");function pe(t){let e=[[]];for(let n of t.join(`
`).matchAll(vr)){let r=Object.entries(n.groups??{}).find(([,i])=>i)?.[0]??"";n[0].split(`
`).forEach((i,s)=>{s&&e.push([]);let a=e[e.length-1],l=a[a.length-1];l?.[1]===r?l[0]+=i:a.push([i,r])})}return e}function se({tokens:t,marks:e=[]}){let n=(i,s)=>{let a=0;return t.map(([l,c],d)=>{let m=l.slice(Math.max(0,i-a),Math.max(0,s-a));return a+=l.length,c&&m?o("span",{class:`gm-${c}`,children:m},d):m})},r=(t[0]?.[0].match(/^\s*/)?.[0]??"").replaceAll("	","    ").length;return o("span",{class:"gm-code",style:{"--indent":Math.min(r,24)},children:[e.map(([i,s,a],l)=>o($,{children:[n(e[l-1]?.[1]??0,i),o("mark",{"data-label":a,children:n(i,s)})]})),n(e.at(-1)?.[1]??0,1/0)]})}function Je(t,e){if(e===void 0)return[];let n=s=>s.match(/[\p{L}\d_]+|\s+|./gu)??[],r=[],i=0;for(let{added:s,removed:a,value:l}of Ae(n(e),n(t))){if(a)continue;let c=i+l.join("").length;s&&r.push([i,c]),i=c}return r.reduce((s,[a,l])=>s+l-a,0)<.75*i?r:[]}var we=({text:t,marks:e})=>o(se,{tokens:pe([t])[0],marks:e});function xr(t,e,n,r){if(!r||r[0]!==e||r[4]===_t)return[];if(n<r[1]||n>r[3])return[];if(r[3]-r[1]>1&&n>r[1])return[];let i=new TextEncoder().encode(t),s=c=>new TextDecoder().decode(i.slice(0,c)).length,a=n===r[1]?s(r[2]):Math.max(0,t.search(/\S/)),l=n===r[3]?s(r[4]):t.length;return l>a?[[a,l]]:[]}var Qe=t=>`${t[0]}:${t[1]}`,de={native:["native","ran as machine code"],library:["library","Python called NumPy or another installed package"],python:["Python","ran in Python"],slow:["Python","stayed in Python, and may matter"],exit:["exit","native code handed over to Python here"]};function et(t){return K(()=>{let e=new Map(t.lines.map(n=>[`${n.source}:${n.line}`,n]));return(n,r)=>e.get(`${n}:${r}`)},[t])}function te({program:t,bands:e,annotate:n}){let{overview:r,selection:i,select:s}=O(),{place:a}=i,l=G(null),c=et(r),d=K(()=>r.sources.map(p=>pe(p.lines)),[r]),m=`[data-line="${t?.place?.slice(0,2).join(":")}"]`;X(l,[".gm-selected","[data-band]",m],[a,t,e]);let g=p=>()=>{let u=r.sources.flatMap((v,w)=>v.lines.map((k,C)=>[w,v.first+C])),h=u.findIndex(([v,w])=>v===a?.[0]&&w===a[1]),[_,x]=u[H(h+p,0,u.length-1)];s({place:ee(_,x)})},f=W({ArrowUp:g(-1),ArrowDown:g(1),Escape:()=>s({place:null})});return o("div",{ref:l,class:"gm-listing gm-source",role:"listbox","aria-label":"Source",tabIndex:0,onKeyDown:f,children:r.sources.map((p,u)=>o($,{children:[u>0&&o("div",{class:"gm-divider",children:[p.title,", from another cell or file"]}),p.lines.map((h,_)=>{let x=p.first+_,v=`${u}:${x}`,w=c(u,x),k=a?.[0]===u&&a[1]===x;return o("div",{role:"option","aria-selected":k,"data-line":v,"data-tier":w?.tier,title:w?.tier?de[w.tier][1]:void 0,"data-band":e?.get(v),class:j("gm-line",k&&"gm-selected"),onClick:()=>s({place:ee(u,x)}),children:[o("span",{class:"gm-gutter",children:x}),o(se,{tokens:d[u][_],marks:xr(h,u,x,a)}),n?.(w)]},v)})]}))})}var br="fill stroke stroke-width stroke-dasharray opacity font-family font-size font-weight text-anchor text-decoration".split(" ");function Cn(t){return t.replace(/color\(srgb ([^)]*)\)/,(e,n)=>{let[r,i,s,a=1]=n.split(/[ /]+/).map(Number);return`rgba(${[r,i,s].map(l=>Math.round(l*255))},${a})`})}function Pn(t,e){let n=t.cloneNode(!0),r=n.querySelectorAll("*");t.querySelectorAll("*").forEach((a,l)=>{let c=getComputedStyle(a);for(let d of br)r[l].setAttribute(d,Cn(c.getPropertyValue(d)));r[l].removeAttribute("class")}),n.style.background=Cn(getComputedStyle(t.parentElement).backgroundColor);let i=new Blob([new XMLSerializer().serializeToString(n)],{type:"image/svg+xml"}),s=Object.assign(document.createElement("a"),{href:URL.createObjectURL(i),download:`${e.replace(/\W+/g,"-")}.svg`});s.click(),setTimeout(URL.revokeObjectURL,6e4,s.href)}var St=t=>t.map(({x:e,y:n,width:r,height:i})=>`M${e} ${n}h${r}v${i}h${-r}z`).join("");function Mn({pane:t,layout:e,zoom:n,isLit:r}){let i=G(null),s=()=>t.current;ne(()=>{let d=s(),m=()=>{let f={x:d.scrollLeft/n,y:d.scrollTop/n,width:Math.min(e.width,d.clientWidth/n),height:Math.min(e.height,d.clientHeight/n)};for(let[p,u]of Object.entries(f))i.current?.setAttribute(p,`${u}`)};if(!n)return;let g=new ResizeObserver(m);return g.observe(d),d.addEventListener("scroll",m),()=>{g.disconnect(),d.removeEventListener("scroll",m)}},[e,n]);let a=d=>{if(d.buttons!==1)return;let{left:m,top:g,width:f,height:p}=d.currentTarget.getBoundingClientRect(),{scrollWidth:u,scrollHeight:h,clientWidth:_,clientHeight:x}=s();s().scrollTo((d.clientX-m)/f*u-_/2,(d.clientY-g)/p*h-x/2)},[l,c]=K(()=>[St(e.frames),St([...e.cards,...e.collapsed])],[e]);return o("svg",{class:"gm-minimap",role:"img","aria-label":"Map of the diagram",viewBox:`0 0 ${e.width} ${e.height}`,preserveAspectRatio:"none",style:{maxHeight:`${e.height/6}px`},onPointerDown:a,onPointerMove:a,children:[o("path",{class:"gm-map-regions",d:l}),o("path",{class:"gm-map-cards",d:c}),o("path",{class:"gm-map-lit",d:St(e.cards.filter(({what:d})=>r(d)))}),o("rect",{ref:i})]})}var Tn='ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',[yr,wr,kr,En]=[.05,.85,3,1.2],[Sr,Ct]=[400,600],Ln=document.createElement("canvas").getContext("2d");Ln.font=`${wt}px ${Tn}`;var Pt=t=>Ln.measureText(t).width;function tt({kind:t,place:e}){return e?`${t} ${e[1]}${e[3]>e[1]?`\u2013${e[3]}`:""}`:t}function ke({title:t,items:e,contentOf:n,shape:r,isMarked:i,edgeState:s,isPassive:a}){let{selection:l,select:c}=O(),d=G(null),[m,g]=L(new Set),f=new Map(ce(e).map(y=>[y.id,n(y)])),p=y=>f.get(y.id),u=y=>ce(y).flatMap(z=>p(z).rows),h=y=>`\u25B8 ${tt(y)}: ${J(u([y]).length,"node")}`,_=K(()=>dn(e,{card:y=>yn(y,p(y),Pt),collapsed:y=>m.has(y.id)?{width:Pt(h(y))+24,height:28}:null,labelWidth:y=>Pt(`\u25BE ${tt(y)}`)+8}),[e,m,...r]),{zoom:x,zoomBy:v,fit:w,gestures:k}=Mr(d,_,e);X(d,[".gm-active.gm-node",".gm-active",".gm-selected",".gm-related","[data-sign]"],[l,_.cards.length&&e,x===0]);let S=u(e).filter(y=>y.sign!=="-"),T=S.find(y=>y.id===l.node),N=y=>{if(a)return"";let z=y.id===l.node&&"gm-selected"||T?.inputs.includes(y.id)&&"gm-input"||T&&y.inputs.includes(T.id)&&"gm-user"||!T&&Y(y.place,l.place)&&"gm-related";return j(z,i?.(y)&&"gm-found")},M=y=>y&&c({place:y.place,node:y.id}),b=y=>()=>{let z=T?S.indexOf(T)+y:S.findIndex(ot=>N(ot));M(S[H(z,0,S.length-1)])},P=y=>{let z=new Set(m);z.delete(y.id)||z.add(y.id),g(z)},A={ArrowUp:b(-1),ArrowDown:b(1),ArrowLeft:()=>M(S.find(y=>y.id===T?.inputs[0])),ArrowRight:()=>M(S.find(y=>T&&y.inputs.includes(T.id))),Escape:()=>c({place:null})},[R,B]=[()=>v(En),()=>v(1/En)],Z=W({...a?{}:A,"+":R,"=":R,"-":B}),E=(y,z)=>({role:"button",tabindex:0,"aria-expanded":z,"aria-label":tt(y),onClick:()=>P(y),onKeyDown:W({Enter:()=>P(y)," ":()=>P(y)})}),V=y=>!!p(y).state?.includes("gm-active")||p(y).rows.some(z=>z.sign||N(z)),ve=Pr(d,x),[rt,Mt]=L(!1);ne(()=>{rt&&Pn(d.current?.firstChild,t),Mt(!1)},[rt]);let zn=y=>S.length<=Sr||rt||ve.holds(y)||V(y.what),Et=({x:y,y:z,width:ot,height:Fn})=>({x:y,y:z,width:ot,height:Fn,rx:9});return o("div",{class:"gm-diagram",children:[o("div",{ref:d,class:"gm-canvas",role:"application","aria-label":t,tabIndex:0,onKeyDown:Z,onScroll:ve.follow,...k,children:o("svg",{"aria-label":t,width:_.width*x,height:_.height*x,viewBox:`0 0 ${_.width} ${_.height}`,style:{fontFamily:Tn,fontSize:`${wt}px`},children:[_.frames.map(y=>o("g",{class:`gm-frame gm-${y.what.kind}`,children:[o("rect",{...Et(y)}),o("text",{x:y.x+8,y:y.y+17,...E(y.what,!0),children:["\u25BE ",tt(y.what)]})]},y.what.id)),_.edges.map(y=>o(Cr,{edge:y,state:s?.(y)},y.from+y.to)),_.collapsed.map(y=>o("g",{class:j(`gm-frame gm-collapsed gm-${y.what.kind}`,u([y.what]).some(z=>N(z))&&"gm-related"),...E(y.what,!1),children:[o("rect",{...Et(y)}),o("text",{x:y.x+12,y:y.y+18,children:h(y.what)})]},y.what.id)),_.cards.filter(zn).map(y=>o(wn,{placed:y,content:p(y.what),stateOf:N,onPick:M},y.what.id))]})}),o("div",{class:"gm-canvas-tools",children:[o(I,{label:"Zoom in",onClick:R,children:"+"}),o(I,{label:"Zoom out",onClick:B,children:"\u2212"}),o(I,{label:"Fit",onClick:w,children:"Fit"}),o(I,{label:"Save as SVG",onClick:()=>Mt(!0),children:"SVG"}),o(Mn,{pane:d,layout:_,zoom:x,isLit:V})]})]})}function Cr({edge:t,state:e}){let{points:n,label:r,isBack:i}=t,[s,a]=n[n.length-1],l=i?`M${s} ${a}l-7-3.6v7.2z`:`M${s} ${a}l-3.6-7h7.2z`;return o("g",{class:j("gm-edge",i&&"gm-back",e),children:[o("path",{class:"gm-edge-line",d:Ze(n,7)}),o("path",{class:"gm-edge-head",d:l}),r&&o("text",{x:n[0][0]+4,y:n[0][1]+11,children:r})]})}function Pr(t,e){let[n,r]=L(0),i=()=>r(Math.floor((t.current?.scrollTop??0)/(e||1)/Ct));ne(i,[e]);let s=(n+2)*Ct+window.screen.height/(e||1);return{follow:i,holds:({y:l,height:c})=>l+c>(n-1)*Ct&&l<s}}function Mr(t,e,n){let[r,i]=L(0),s=()=>t.current,a=G(null),l=G(!1),c=()=>Math.min(1,(s().clientWidth-16)/e.width);ne(()=>{l.current||(a.current=[e.spine,s().scrollTop/(r||1),s().clientWidth/2,0],i(Math.max(wr,c())))},[n]),ne(()=>{if(!a.current||!r)return;let[f,p,u,h]=a.current;s().scrollTo(f*r-u,p*r-h),a.current=null},[r]);let d=(f,p=s().clientWidth/2,u=s().clientHeight/2)=>{let h=Math.max(0,(s().clientWidth-e.width*r)/2);a.current=[(s().scrollLeft+p-h)/r,(s().scrollTop+u)/r,p,u],l.current=!0,i(H(r*f,yr,kr))};return{zoom:r,zoomBy:d,fit:()=>d(Math.min(c(),s().clientHeight/e.height)/r),gestures:{onWheel(f){if(!f.ctrlKey&&!f.metaKey)return;f.preventDefault();let{left:p,top:u}=s().getBoundingClientRect();d(Math.exp(-H(f.deltaY,-40,40)/200),f.clientX-p,f.clientY-u)},onPointerMove(f){f.buttons===1&&f.pointerType==="mouse"&&s().scrollBy(-f.movementX,-f.movementY)}}}}function An(){let{overview:t}=O(),e=[...t.parsed,...t.compiled],n=ae(e);return n?o(Er,{programs:e,program:n},e.indexOf(n)):o(be,{})}function Er({programs:t,program:e}){let{selection:n,select:r,showsChecks:i}=O(),[s,a]=L(e.isCompiled?e.stages.length-1:0),[l,c]=L(""),{items:d,name:m}=e.stages[s],g=v=>v.rows.map(w=>_e(e,w)).filter(w=>i||w.kind!=="check"),f=ce(d).flatMap(g),p=v=>w=>!!v&&`${Q(w)} ${w.type}`.toLowerCase().includes(v.toLowerCase()),u=f.filter(p(l)),h=v=>v&&r({place:v.place,node:v.id}),_=f.find(v=>v.id===n.node),x=_?u.indexOf(_):-1;return o($,{children:[o("div",{class:"gm-bar",children:[o(le,{among:t,program:e}),o(he,{label:"Stage",options:e.stages.map(v=>`after ${v.name}`),chosen:s,onChoose:a}),o(Ue,{}),o("span",{class:"gm-spacer"}),l&&o("span",{class:"gm-hint",children:`${x+1} of ${u.length}`}),o("input",{type:"search","aria-label":"Search nodes",placeholder:"Search nodes",value:l,onInput:({currentTarget:{value:v}})=>{c(v),h(f.find(p(v)))},onKeyDown:v=>v.key==="Enter"&&h(u[(x+1)%u.length])})]}),o("div",{class:"gm-split",children:[o("div",{class:"gm-side",children:[o(te,{program:e}),_&&o(Lr,{row:_,rows:f,pick:h})]}),o(ke,{title:`${e.title} after ${m}`,items:d,contentOf:v=>({rows:g(v)}),shape:[i],isMarked:p(l)})]}),o(Tr,{kinds:new Set(f.map(v=>v.kind))})]})}function Tr({kinds:t}){return o("div",{class:"gm-bar gm-footer gm-legend",children:[Object.keys(ye).filter(e=>t.has(e)).map(e=>o("span",{"data-kind":e,children:[o("svg",{viewBox:"-6 -6 12 12",width:"12",height:"12","aria-hidden":"true",children:o("path",{class:"gm-symbol",d:ye[e][0]})}),ye[e][1]]},e)),o("span",{class:"gm-spacer"}),o("span",{children:"\u2191 \u2193 nodes \xB7 \u2190 input \xB7 \u2192 user"})]})}function Lr({row:t,rows:e,pick:n}){let{answer:r,error:i}=Fe(t.place&&{ask:"details",place:t.place}),s=(a,l,c)=>c.length>0&&o($,{children:[o("dt",{children:a}),o("dd",{children:c.map(d=>o("button",{type:"button",class:`gm-chip ${l}`,onClick:()=>n(d),children:d.name||d.text},d.id))})]});return o("section",{class:"gm-details","aria-label":"Node details",children:[o(we,{text:Q(t)}),o("dl",{children:[o("dt",{children:"kind"}),o("dd",{children:[ye[t.kind][1],t.type&&o("code",{class:"gm-chip",children:t.type})]}),s("inputs","gm-input",e.filter(a=>t.inputs.includes(a.id))),s("users","gm-user",e.filter(a=>a.inputs.includes(t.id))),r?.scope&&o($,{children:[o("dt",{children:"scope"}),o("dd",{children:r.scope})]}),r?.names.map(([a,l])=>o($,{children:[o("dt",{children:a}),o("dd",{children:o("code",{children:l.join(", ")})})]}))]}),t.place&&o("pre",{children:r?.syntax.join(`
`)??i??"Asking the kernel for its syntax\u2026"})]})}var[Ar,$r]=[5,6];function Rn(){let{compiled:t}=O().overview,e=ae(t);return e?.kernels.length?o(Or,{program:e},t.indexOf(e)):o(oe,{children:o(q,{text:"Nothing here was compiled. Source gives the reasons, and `--compile always` compiles small loops too."})})}function Or({program:t}){let{overview:e,selection:n,select:r}=O(),{kernels:i}=t,s=C=>$n(t,C).some(S=>Y(S,n.place)),[a,l]=L({position:0,under:null}),c=i[a.position].nodes.length>0,m=a.under===n||c&&s(i[a.position])||!i.some(s)?a.position:i.findIndex(s),g=i[m],[f,p]=L(!1),u=f&&!g.isForGpu,h=Fe(g.isForGpu?null:{ask:"machine",program:e.compiled.indexOf(t),kernel:m}),_=h.error??"asking LLVM\u2026",x=K(()=>{let C=$n(t,g).sort((S,T)=>S[0]-T[0]||S[1]-T[1]);return new Map([...new Set(C.map(Qe))].map((S,T)=>[S,T%Ar]))},[g]),v=C=>{r(C),l({position:m,under:C})},w=C=>l({position:C,under:n}),k=i.map(({title:C})=>C);return o($,{children:[o("div",{class:"gm-bar",children:[o(le,{among:e.compiled,program:t}),k.length>$r?o(he,{label:"Kernel",options:k,chosen:m,onChoose:w}):o("span",{class:"gm-group",children:k.map((C,S)=>o(I,{pressed:S===m,onClick:()=>w(S),children:C},C))}),o("span",{class:"gm-spacer"}),!g.isForGpu&&o(I,{pressed:u,onClick:()=>p(!u),children:"Assembly"})]}),o("ul",{class:"gm-facts",children:[g.facts.map(C=>o(On,{...C},C.topic)),!g.isForGpu&&o(On,{...h.answer?.fact??{topic:"Vectors",text:_}})]}),o("div",{class:"gm-split",style:{"--lines":u?void 0:g.code.length+4},children:[o("div",{class:"gm-side",children:o(te,{program:t,bands:x})}),u?o("div",{class:"gm-listing gm-main",role:"region","aria-label":"Assembly",tabIndex:0,children:o("pre",{children:h.answer?.assembly.join(`
`)??_})}):o(Rr,{kernel:g,bands:x,pick:v},m)]}),g.nodes.length>0&&o("section",{class:"gm-bar gm-footer gm-fused","aria-label":"Fused operations",children:[o("span",{class:"gm-hint",children:"In one pass"}),g.nodes.map(C=>_e(t,C)).map(C=>o("button",{type:"button",class:j("gm-chip",C.id===n.node&&"gm-selected"),"data-band":C.place?x.get(Qe(C.place)):void 0,title:Q(C),onClick:()=>v({place:C.place,node:C.id}),children:C.text.split("(")[0]},C.id))]})]})}function $n(t,{nodes:e,origins:n}){return[...e.map(i=>_e(t,i).place),...n.map(i=>i?.[1])].filter(i=>!!i)}function Rr({kernel:{code:t,origins:e},bands:n,pick:r}){let{selection:i}=O(),s=G(null);X(s,[".gm-related"],[i]);let a=K(()=>pe(t),[t]),l=e.filter(g=>!!g),c=l.some(([g])=>g===i.node),d=([g,f])=>c?g===i.node:Y(f,i.place),m=g=>()=>{let f=[...new Map(l)],p=f.findIndex(([_])=>_===i.node),[u,h]=f[H(p+g,0,f.length-1)]??[];h&&r({place:h,node:u})};return o("div",{ref:s,class:"gm-listing gm-main",role:"region","aria-label":"Generated code",tabIndex:0,onKeyDown:W({ArrowUp:m(-1),ArrowDown:m(1)}),children:e.map((g,f)=>o("div",{class:j("gm-line",g&&d(g)&&"gm-related"),"data-band":g?n.get(Qe(g[1])):void 0,onClick:()=>g&&r({node:g[0],place:g[1]}),children:[o("span",{class:"gm-gutter",title:g?"The line that it came from":void 0,children:g?.[1][1]}),o(se,{tokens:a[f]})]},f))})}function On({topic:t,holds:e,text:n}){return o("li",{"data-holds":String(e),children:[o("b",{children:[e===void 0?"\xB7":e?"\u2713":"\u2717"," ",t]}),o("span",{children:o(q,{text:n})})]})}var Dn=3;function Nn(t,e,n=0){return e.flatMap(r=>{if("arms"in r)return r.arms.flatMap(a=>Nn(t,a,n+1));let i=r.id,s=r.rows.map(a=>{let l=_e(t,a),c=Q(l);return{key:`${l.id} ${c}`,text:c,depth:n+1,card:i,row:l}});return r.title?[{key:i,text:`${r.title}:`,depth:n,card:i},...s]:s})}function Dr(t,e){let n={before:0,after:0},r=l=>l.map(c=>c.key),i=Ae(r(t),r(e)).flatMap(({added:l,removed:c,count:d})=>{let m=c?t.slice(n.before,n.before+d):e.slice(n.after,n.after+d);return n.before+=l?0:d,n.after+=c?0:d,m.map(g=>({...g,sign:l?"+":c?"-":void 0}))}),s=l=>new Map(l.map(({row:c,text:d})=>[c?.id,d])),a={"+":s(t),"-":s(e)};for(let l of i)l.other=l.row&&l.sign&&a[l.sign].get(l.row.id);return i}function Bn(){let{overview:t}=O(),e=[...t.parsed,...t.compiled],n=ae(e);return n?o(Nr,{programs:e,program:n},e.indexOf(n)):o(be,{})}function Nr({programs:t,program:e}){let{showsChecks:n}=O(),{stages:r}=e,i=K(()=>{let S=r.map(T=>Nn(e,T.items));return S.map((T,N)=>N?Dr(S[N-1],T):T)},[e]),s=S=>n||S.row?.kind!=="check"||!!S.sign,a=(S,T)=>i[S].filter(N=>N.sign===T).length,l=r.map((S,T)=>T).filter(S=>!S||a(S,"+")||a(S,"-")),[c,d]=L(l[1]??0),[m,g]=L(!1),[f,p]=L(!1),u=m?r.map((S,T)=>T):l,h=r.length-l.length,_=r[c],x=i[c].filter(s),v=S=>()=>d(u[H(u.indexOf(c)+S,0,u.length-1)]),w=W({ArrowLeft:v(-1),ArrowRight:v(1)}),k=new Map,C="";for(let S of f?x:[])C=S.sign==="-"&&C?C:S.card,k.has(C)||k.set(C,[]),S.row&&k.get(C)?.push({...S.row,sign:S.sign});return o($,{children:[o("div",{class:"gm-bar",children:[o(le,{among:t,program:e}),o(Ue,{}),o("span",{class:"gm-spacer"}),o("span",{class:"gm-group",children:[o(I,{pressed:!f,onClick:()=>p(!1),children:"Listing"}),o(I,{pressed:f,onClick:()=>p(!0),children:"Diagram"})]})]}),o("div",{class:"gm-bar gm-stages",onKeyDown:w,children:[u.map(S=>o(I,{pressed:S===c,onClick:()=>d(S),children:[r[S].name,a(S,"+")>0&&o("span",{class:"gm-added",children:["+",a(S,"+")]}),a(S,"-")>0&&o("span",{class:"gm-taken",children:["\u2212",a(S,"-")]})]},S)),h>0&&o("button",{type:"button",class:"gm-link","aria-expanded":m,onClick:()=>g(!m),children:m?`fold ${h} unchanged`:`${h} changed nothing`})]}),o("p",{class:"gm-caption",children:[o("span",{children:o(q,{text:_.purpose})}),o("span",{class:"gm-spacer"}),c>0&&o("span",{class:"gm-hint",children:re(_.seconds)})]}),o("div",{class:"gm-split",children:[o("div",{class:"gm-side",children:o(te,{program:e})}),f?o(ke,{title:`${e.title} after ${_.name}`,items:_.items,contentOf:({id:S})=>({rows:k.get(S)??[]}),shape:[n]}):o(Br,{lines:x},c)]})]})}function Br({lines:t}){let{selection:e,select:n}=O(),r=G(null),[i,s]=L(!t.some(g=>g.sign));X(r,[".gm-selected",".gm-related"],[e]);let a=t.some(({row:g})=>g&&g.id===e.node),l=({row:g})=>g&&(a?g.id===e.node&&"gm-selected":Y(g.place,e.place)&&"gm-related"),c=t.map((g,f)=>i||l(g)||t.slice(Math.max(0,f-Dn),f+Dn+1).some(p=>p.sign)),d=g=>g&&n({place:g.place,node:g.id}),m=g=>()=>{let f=[...new Map(t.flatMap(({row:p})=>p?[[p.id,p]]:[])).values()];d(f[H(f.findIndex(p=>p.id===e.node)+g,0,f.length-1)])};return o("div",{ref:r,class:"gm-listing gm-main",role:"listbox","aria-label":"Difference",tabIndex:0,onKeyDown:W({ArrowUp:m(-1),ArrowDown:m(1)}),children:t.map((g,f)=>{if(!c[f]){if(f&&!c[f-1])return null;let p=c.findIndex((u,h)=>h>f&&u);return o("button",{type:"button",class:"gm-divider",onClick:()=>s(!0),children:["\u22EF ",J((p<0?t.length:p)-f,"unchanged line")]},f)}return o("div",{class:j("gm-line",!g.row&&"gm-heading",l(g)),"data-sign":g.sign,onClick:()=>d(g.row),children:[o("span",{class:"gm-gutter",children:g.sign?.replace("-","\u2212")}),o("span",{class:"gm-guides",style:{"--depth":Math.min(g.depth,12)}}),o(we,{text:g.text,marks:Je(g.text,g.other)}),o("span",{class:"gm-types",children:g.row?.type||g.row?.text===""&&"parameter"})]},f)})})}var Ir=900;function In(){let{parsed:t}=O().overview,e=ae(t);return e?o(Hr,{program:e},t.indexOf(e)):o(be,{})}var $e=class{reached=new Set;matured=new Set;homes=new Map;given=new Map;replaced=new Map;constructor(e,n){for(let{kind:r,card:i,nodes:s}of e.slice(0,n+1))this.reached.add(i),r==="mature"&&this.matured.add(i),r==="phi"&&(this.homes.set(s[0][0],i),this.given.set(s[0][0],[])),r==="argument"&&this.given.get(s[0][0])?.push(s[1]),r==="remove"&&this.replaced.set(s[0][0],s[1])}resolved(e){let n=e;for(;this.replaced.has(n[0]);)n=this.replaced.get(n[0]);return n[1]}textOf({kind:e,card:n,label:r,nodes:[i]}){if(e==="write")return{name:"",text:`${r} \u2190 ${this.resolved(i)}`};let s=(this.given.get(i[0])??[]).map(l=>this.resolved(l)),a=s.length<2&&!(s.length&&this.matured.has(n)&&this.replaced.size);return{name:i[1],text:`\u03C6(${[...s,...a?["\u2026"]:[]].join(", ")})`}}};function jr(t){let e=new $e(t.filter(r=>r.kind!=="remove"),t.length),n=new $e(t,t.length);return r=>`${[e,n].map(s=>Object.values(s.textOf(r)).join(" = ")).sort((s,a)=>a.length-s.length)[0]} `}function Hr({program:t}){let{overview:e,selection:n,select:r,choose:i}=O(),{events:s}=t,a=K(()=>[...new Map(s.filter(b=>b.variable).map(b=>[b.variable,b]))],[s]),[l,c]=L(""),[d,m]=L(!1),[g,f]=L(0),{steps:p,slots:u,room:h}=K(()=>{let b=s.map((B,Z)=>({event:B,k:Z})).filter(({event:B})=>!l||B.variable===l),P=new Map;for(let B of["phi","write"])for(let Z of b.filter(({event:E})=>E.kind===B))P.set(Z.event.card,[...P.get(Z.event.card)??[],Z]);let A=new Set(b.filter(({event:B})=>B.kind==="phi").map(({event:B})=>B.card)),R=B=>!l||B.variable===l||B.kind==="mature"&&A.has(B.card);return{steps:s.flatMap((B,Z)=>R(B)?Z:[]),slots:P,room:jr(s)}},[s,l]),_=Math.max(0,p.findLastIndex(b=>b<=g)),x=s[p[_]],v=b=>{let P=p[H(b,0,p.length-1)];f(P),i(t),r({place:s[P].place,node:s[P].nodes[0]?.[0]})};fe(()=>{if(!n.place||n.place===x.place)return;let b=p.findIndex(A=>s[A].nodes[0]?.[0]===n.node),P=b>=0&&n.node!==void 0?b:p.findIndex(A=>Y(s[A].place,n.place));P>=0&&v(P)},[n]),fe(()=>{_===p.length-1&&m(!1);let b=d?setTimeout(v,Ir,_+1):void 0;return()=>clearTimeout(b)},[d,_,p]);let w=new $e(s,p[_]),k=w.homes.get(x.nodes[0]?.[0]),C=b=>({tag:w.matured.has(b.id)?"mature":w.reached.has(b.id)?"open":"",state:j(!w.reached.has(b.id)&&"gm-future",!w.matured.has(b.id)&&"gm-open",b.id===x.card&&"gm-active"),rows:(u.get(b.id)??[]).map(({event:P,k:A})=>{let[R]=P.nodes[0],B=P.kind==="phi",Z=P.variable===x.variable&&A<=p[_]&&x.nodes.some(([V])=>V===R),E=A===p[_]||Z&&x.kind!=="write"&&[x.card,k].includes(b.id);return{...w.textOf(P),id:R,type:"",kind:B?"phi":"value",inputs:[],place:P.place,room:h(P),state:j(A>p[_]&&"gm-future",B&&w.replaced.has(R)&&"gm-removed",E&&"gm-active")}})}),S=({from:b,to:P})=>(x.kind==="argument"?b===x.card&&P===k:x.kind==="mature"&&P===x.card)?"gm-lit":w.reached.has(b)&&w.reached.has(P)?"":"gm-future",T=()=>{_===p.length-1&&v(0),m(!d)},N={ArrowLeft:()=>v(_-1),ArrowRight:()=>v(_+1),Home:()=>v(0),End:()=>v(1/0)},M=({label:b,variable:P,place:A})=>b===P?P:`${b} (line ${A?.[1]})`;return o($,{children:[o("div",{class:"gm-bar",children:[o(le,{among:e.parsed,program:t}),o(he,{label:"Variable",options:["all variables",...a.map(([,b])=>M(b))],chosen:a.findIndex(([b])=>b===l)+1,onChoose:b=>c(a[b-1]?.[0]??"")}),o("span",{class:"gm-group",onKeyDown:W(N),children:[o(I,{label:"Step back",onClick:N.ArrowLeft,children:"\u2039"}),o(I,{primary:!0,onClick:T,children:d?"Pause":"Play"}),o(I,{label:"Step forward",onClick:N.ArrowRight,children:"\u203A"})]}),o("input",{type:"range","aria-label":"Step",max:p.length-1,value:_,onInput:b=>v(+b.currentTarget.value)}),o("span",{class:"gm-counter",children:`${_+1} / ${p.length}`})]}),o("p",{class:"gm-caption","aria-live":"polite",children:[o("span",{class:"gm-badge","data-event":x.kind,children:x.kind}),o("span",{children:o(q,{text:x.reason})})]}),o("div",{class:"gm-split",onKeyDown:W({...N," ":T}),children:[o("div",{class:"gm-side",children:o(te,{program:t})}),o(ke,{title:`phis of ${t.title}`,items:t.stages[0].items,contentOf:C,shape:[l],edgeState:S,isPassive:!0})]})]})}var jn="graphmode:write-back";function Hn(){let{overview:t,ask:e,selection:n,select:r}=O(),[i,s]=L(),[a,l]=L(),[c,d]=L(),[m,g]=L(!1),[f,p]=L(""),[u,h]=L(""),_=G(null);async function x(E,V){g(!0),l(void 0);try{V(await e(E))}catch(ve){l({text:ve.message,isError:!0})}g(!1)}let v=E=>x(E,V=>{s(V),d(void 0)}),w=E=>v({ask:"edit",record:E});fe(()=>{v({ask:"tree"})},[]);let{cellText:k,sources:C,isTree:S}=t,T=C[0].first-(i?.isCell&&!S?0:1),N=E=>E.line>0&&n.place?.[0]===0&&n.place[1]===E.line+T,M=i?.nodes.find(f?E=>E.name===f:N);if(X(_,[".gm-selected"],[M?.name]),!i)return o(oe,{children:o(q,{text:a?.text??"Asking the kernel for the symbol tree\u2026"})});let b=E=>{p(E.name),r({place:E.line?ee(0,E.line+T):null})},P=E=>()=>b(i.nodes[H((M?i.nodes.indexOf(M):-1)+E,0,i.nodes.length-1)]),R=(k.match(/^\s*.*\n/)?.[0]??"")+(k.endsWith(`
`)?i.code:i.code.replace(/\r?\n$/,"")),B=async()=>{try{await navigator.clipboard.writeText(R),l({text:"Copied the edited code."})}catch{l({text:"The browser does not let this page copy; select the code instead.",isError:!0})}},Z=E=>{let V={expected:k,text:R},ve=new CustomEvent(jn,{detail:V,bubbles:!0,composed:!0,cancelable:!0});E.target?.dispatchEvent(ve)&&(V.refusal="Writing back needs the plug-in for JupyterLab or Notebook 7; use Copy."),V.refusal||(t.cellText=R),l({text:V.refusal??"The cell now has this code. Undo in the cell brings the old one back.",isError:!!V.refusal})};return o($,{children:[o("div",{class:"gm-bar","aria-busy":m,children:[o(I,{disabled:!i.edits||m,onClick:()=>v({ask:"undo"}),children:"Undo"}),o("span",{class:"gm-hint",children:m?"waiting for the kernel\u2026":J(i.edits,"edit")}),o("span",{class:"gm-spacer"}),!i.isCell&&o("input",{type:"text","aria-label":"Arguments",placeholder:"arguments, as in a call",value:u,onInput:E=>h(E.currentTarget.value)}),o(I,{disabled:m,onClick:()=>x({ask:"compare",arguments:u},d),children:"Run and compare"}),o(I,{onClick:B,children:"Copy"}),k&&o(I,{primary:!0,disabled:m||R===k,onClick:Z,children:"Write to cell"})]}),i.offers.length>0&&o("div",{class:"gm-bar gm-offers",children:[o("span",{class:"gm-hint",children:"Offered"}),i.offers.map(E=>o("button",{type:"button",class:"gm-button",title:E.reason,disabled:m,onClick:()=>w(E.record),children:[E.name,E.change&&o("code",{children:E.change})]},E.name))]}),a&&o("p",{class:j("gm-caption",a.isError&&"gm-error"),role:a.isError?"alert":"status",children:[o("b",{children:a.isError?"\u2717":"\u2713"}),o("span",{children:o(q,{text:a.text})})]}),c&&o(zr,{...c}),o("div",{class:"gm-split gm-halves",style:{"--lines":Math.max(i.nodes.length+8,i.diff.length)},children:[o("div",{class:"gm-side",children:[o("div",{ref:_,class:"gm-listing gm-tree",role:"listbox","aria-label":"Symbol tree",tabIndex:0,onKeyDown:W({ArrowUp:P(-1),ArrowDown:P(1)}),children:i.nodes.map(E=>{let V=M?.inputs.includes(E.name)&&"input"||M?.users.includes(E.name)&&"user";return o("div",{role:"option","aria-selected":E===M,"data-node":E.name,class:j("gm-line",E===M&&"gm-selected"),onClick:()=>b(E),children:[o("span",{class:"gm-kind",children:E.kind}),o("span",{class:"gm-guides",style:{"--depth":E.depth}}),o(we,{text:E.code.split(`
`)[0]}),V&&o("span",{class:`gm-chip gm-${V}`,children:V})]},E.name)})}),M&&M.kind!=="Input"?o(Wr,{node:M,edit:w,isBusy:m},M.name+M.code):o("p",{class:"gm-details gm-hint",children:"Select a statement to edit it."})]}),o(Vr,{lines:i.diff,offset:T})]})]})}function Wr({node:t,edit:e,isBusy:n}){let[r,i]=L(t.code),s=(a,l)=>o(I,{disabled:n,onClick:()=>e({node:t.name,...l}),children:a});return o("section",{class:"gm-details gm-editor","aria-label":"Node editor",children:[o("textarea",{"aria-label":"Code",spellcheck:!1,rows:H(r.split(`
`).length,1,5),value:r,onInput:a=>i(a.currentTarget.value)}),o("div",{class:"gm-bar",children:[s("Replace",{edit:"replace",source:r}),s("Insert before",{edit:"insert",side:"before",source:r}),s("Insert after",{edit:"insert",side:"after",source:r}),s("Erase",{edit:"erase"})]}),t.args.map(([a,l])=>o("label",{children:[o("span",{children:typeof a=="number"?`argument ${a}`:a}),o("input",{type:"text",title:"Enter applies the change",spellcheck:!1,defaultValue:l,onKeyDown:c=>c.key==="Enter"&&e({edit:"set_arg",node:t.name,key:a,value:c.currentTarget.value})})]},a))]})}function Vr({lines:t,offset:e}){let n=G(null);X(n,["[data-sign]"],[t]);let r=pe(t.map(([,,s])=>s)),i=new Map;for(let s of t.map(([a])=>a).join("").matchAll(/(-+)(\++)/g)){let[a,l]=[s.index,s[1].length];for(let c=a;c<a+Math.min(l,s[2].length);c++)i.set(c,t[c+l][2]).set(c+l,t[c][2])}return o("div",{ref:n,class:"gm-listing gm-main",role:"region","aria-label":"Difference",tabIndex:0,children:t.map(([s,a,l],c)=>o("div",{class:"gm-line","data-sign":s.trim()||void 0,children:[o("span",{class:"gm-gutter",children:s===" "?a+e:s.replace("-","\u2212")}),o(se,{tokens:r[c],marks:Je(l,i.get(c))})]},c))})}function zr({seconds:[t,e],values:n}){let r=n.filter(([,a])=>a!=="same"),i=n.length-r.length,s={close:"\u2248",different:"\u2717"};return o("ul",{class:"gm-facts","aria-label":"Comparison",children:[[t,e].map((a,l)=>o("li",{class:"gm-timing",children:[o("b",{children:l?"After":"Before"}),o(Ke,{share:a/Math.max(t,e)}),o("span",{children:re(a)}),l>0&&o("span",{class:"gm-hint",children:"one run of each, in plain Python"})]},l)),i>0&&o("li",{"data-holds":"true",children:[o("b",{children:"\u2713 Same"}),o("span",{children:r.length?J(i,"value"):`all ${J(i,"value")}`})]}),r.map(([a,l,c])=>o("li",{"data-holds":l==="different"?"false":void 0,children:[o("b",{children:`${s[l]??"\xB7"} ${l[0].toUpperCase()}${l.slice(1)}`}),o("span",{children:[o("code",{children:a})," ",c]})]},a))]})}var[Fr,Kr]=[1e-4,.005];function Ur(t){let e=t?.types.filter(([,,r])=>r)??[],n=([r,i],s)=>e[s+1]?.[1]===i?r:`${r}: ${i}`;return e.map(n).join(", ")}function Wn(){let{overview:t}=O(),e=et(t),n=t.lines.reduce((a,l)=>a+l.seconds,0),r=t.lines.filter(a=>a.seconds>=Math.max(Fr,Kr*n)).sort((a,l)=>a.source-l.source||a.line-l.line),i=({source:a,line:l,tier:c,reasons:d})=>{let m=!d.length&&e(a,l-1)?.tier===c;return o("span",{class:j("gm-tier",m&&"gm-ditto"),children:o("span",{children:c&&de[c][0]})})},s=a=>o($,{children:[o("span",{class:"gm-types",children:Ur(a)}),o("span",{class:"gm-time",children:a&&r.includes(a)&&re(a.seconds)}),a?.tier?i(a):o("span",{class:"gm-tier"}),a?.reasons.map(l=>o("span",{class:"gm-reason",children:o(q,{text:l})},l))]});return o($,{children:[r.length>0&&o(Gr,{timed:r,total:n}),o(te,{annotate:s}),o(qr,{})]})}function Gr({timed:t,total:e}){let{overview:n,selection:r,select:i}=O(),{compileSeconds:s}=n;return o("div",{class:"gm-timeline",children:[o("span",{children:[o("b",{children:re(e)}),s>=.001&&o("span",{class:"gm-hint",children:["+ ",re(s)," to compile"]})]}),o("div",{children:t.map(({source:a,line:l,tier:c,seconds:d})=>{let m=`${Math.round(100*d/e)}% \xB7 ${de[c??"python"][0]}`;return o("button",{type:"button","data-tier":c??"python",title:`Line ${l}: ${re(d)}, ${m}`,"aria-pressed":Y(ee(a,l),r.place),style:{flexGrow:100*d/e},onClick:()=>i({place:ee(a,l)}),children:o("span",{children:[o("b",{children:["line ",l]}),m]})},`${a}:${l}`)})})]})}function qr(){let{overview:t,selection:e,show:n}=O(),{place:r}=e,i=et(t),s=r&&i(r[0],r[1]),a=[...t.summary.filter(d=>!/^ *(native|Python|exit|and) /.test(d)),...t.remarks],l=Object.keys(de).map(d=>[d,t.lines.filter(m=>m.tier===d).length]).filter(([,d])=>d),c=t.compiled.some(d=>Pe(d,r)||Y(d.place,r));return o("div",{class:"gm-footer",children:[o("div",{class:"gm-bar",children:r?o($,{children:[o("span",{children:[o("b",{children:["Line ",r[1]]})," ",s?.tier?de[s.tier][1]:""]}),s?.types.map(([d,m])=>o("code",{class:"gm-chip",children:[d,": ",m]},d)),o("span",{class:"gm-spacer"}),o(I,{onClick:()=>n("graph"),children:"Its graph"}),c&&o(I,{onClick:()=>n("kernels"),children:"Its generated code"})]}):o($,{children:[l.map(([d,m])=>o("span",{class:"gm-key","data-tier":d,title:de[d][1],children:[J(m,"line")," ",d==="slow"?"slow in Python":de[d][0]]},d)),o("span",{class:"gm-spacer"}),o("span",{class:"gm-hint",children:"Select a line to follow it through the views."})]})}),a.map(d=>o("p",{class:"gm-remark",children:o(q,{text:d})},d))]})}var Zr=/(?<![.\p{L}\d_])[\p{L}_][\p{L}\d_]*/gu,Yr={densification:"\u25B2 made dense:",conversion:"\u21C4 converted",paths:"\u2260"};function Vn(){let{sparse:t}=O().overview,[e,n]=L(0);return t?o($,{children:[o("div",{class:"gm-matrices",children:t.variables.map(r=>o(Qr,{matrix:r},r.name))}),t.sources.length>1&&o("div",{class:"gm-bar",children:o("span",{class:"gm-group",children:t.sources.map(({name:r},i)=>o(I,{pressed:i===e,onClick:()=>n(i),children:r},i))})}),o(Jr,{sparse:t,position:e},e)]}):o(oe,{children:o(q,{text:"This view is for `%%sparsify` cells."})})}function Xr(t,e){return[...t.map(([r,i])=>i?" ".repeat(r.length):r).join("").matchAll(Zr)].filter(([r])=>e.has(r)).map(({0:r,index:i})=>[i,i+r.length,e.get(r)])}function Jr({sparse:t,position:e}){let{selection:n,select:r}=O(),{name:i,original:s,rewritten:a,first_line:l,origins:c}=t.sources[e],[d,m]=[s,a].map(k=>k.trimEnd().split(`
`)),[g,f]=[d,m].map(pe),p=new Map(e?[]:t.variables.map(k=>[k.name,k.format])),[u,h]=L(0),_=e?u:n.place?.[0]===0?n.place[1]:0,x=k=>e?h(k):r({place:ee(0,k)}),v=k=>()=>x(H(_+k,l,l+d.length-1)),w=G(null);return X(w,[".gm-selected"],[_]),o("div",{ref:w,class:"gm-listing gm-pairs",role:"listbox","aria-label":"Dense and sparse code",tabIndex:0,onKeyDown:W({ArrowUp:v(-1),ArrowDown:v(1)}),children:[o("div",{class:"gm-divider",children:[o("span",{children:"as written"}),o("span",{children:"as it ran"})]}),d.map((k,C)=>{let S=l+C,T=m.flatMap((b,P)=>c[P]===S?P:[]),N=T.length!==1||m[T[0]]!==k,M=t.events.filter(b=>b.source===i&&b.line===S);return o("div",{role:"option","aria-selected":S===_,class:j("gm-line",N&&"gm-changed",S===_&&"gm-selected"),onClick:()=>x(S),children:[o("span",{class:"gm-gutter",children:S}),o(se,{tokens:g[C],marks:Xr(g[C],p)}),o("span",{class:"gm-gutter gm-arrow",children:N&&"\u2192"}),o("span",{class:"gm-made",children:T.map(b=>o(se,{tokens:f[b]},b))}),M.map(b=>o("span",{class:"gm-reason","data-event":b.kind,children:[o("b",{children:Yr[b.kind]})," ",o(q,{text:b.text}),b.bytes>0&&`, ${nt(b.bytes)}`,b.count>1&&`, ${J(b.count,"time")}`]},b.text))]},C)})]})}function nt(t){let e=H(Math.floor(Math.log10(t)/3),0,4);return`${+(t/1e3**e).toPrecision(3)} ${["B","kB","MB","GB","TB"][e]}`}function Qr({matrix:t}){let{name:e,format:n,dtype:r,shape:i,stored:s,density:a,bytes:l,dense_bytes:c}=t,d=n==="dense",m=t.pattern??[[+d]],g=Math.max(...m.flat()),[f,p]=[m[0].length,m.length];return o("figure",{class:"gm-matrix","data-format":n,children:[o("svg",{viewBox:`0 0 ${f} ${p}`,role:"img","aria-label":`The pattern of ${e}`,children:[o("rect",{class:"gm-plot",width:f,height:p}),m.flatMap((u,h)=>u.map((_,x)=>_>0&&o("rect",{x,y:h,width:1,height:1,opacity:d?.45:.18+.82*Math.sqrt(_/g)},`${x} ${h}`)))]}),o("figcaption",{children:[o("span",{children:[o("b",{children:e})," ",o("span",{class:"gm-chip",children:n})]}),o("span",{children:`${i.map(u=>u.toLocaleString("en")).join(" \xD7 ")} ${r}`}),o("span",{title:`${s.toLocaleString("en")} entries`,children:`${+(100*a).toPrecision(2)}% ${d?"nonzero":"stored"}`}),o("span",{children:d?nt(l):`${nt(l)}; dense ${nt(c)}`}),o(Ke,{share:l/(c||1)})]})]})}var Oe={source:["Source","How each line ran",Wn],graph:["Graph","Blocks, nodes and edges",An],phi:["Phi","How variables became a graph, step by step",In],passes:["Passes","What each pass changed",Bn],kernels:["Kernels","The generated code",Rn],rewrite:["Rewrite","Edit the symbol tree",Hn],sparse:["Sparse","What %%sparsify changed",Vn]};function eo({view:t}){let[e]=Jt(),n=Oe[t][2];return o("div",{class:`gm-panel gm-${t}-view`,role:"tabpanel","aria-label":Oe[t][0],children:e?o(oe,{children:["This view failed, which is our bug: ",String(e)]}):o(n,{})})}function to(t){document.fullscreenElement?document.exitFullscreen():t.currentTarget.closest(".gm-inspector")?.requestFullscreen()}function no({overview:t,first:e,ask:n}){let[r,i]=L(e),[s,a]=L({place:null}),[l,c]=L(),[d,m]=L(!1),f={overview:t,ask:n,...{selection:s,select:a,show:i,program:l,choose:c,showsChecks:d,setShowsChecks:m}},p=Object.keys(Oe).filter(h=>t.isTree?h==="rewrite":h!=="sparse"||t.sparse||e===h),u=h=>_=>{let x=(p.indexOf(r)+h+p.length)%p.length;i(p[x]),_.currentTarget.children[x].focus()};return o(ht.Provider,{value:f,children:[o("div",{class:"gm-head",children:[o("div",{class:"gm-tabs",role:"tablist",onKeyDown:W({ArrowLeft:u(-1),ArrowRight:u(1)}),children:p.map(h=>o("button",{type:"button",role:"tab",title:Oe[h][1],"aria-selected":h===r,tabIndex:h===r?0:-1,onClick:()=>i(h),children:Oe[h][0]},h))}),document.fullscreenEnabled&&o("button",{type:"button","aria-label":"Full screen",title:"Full screen",onClick:to,children:o("svg",{viewBox:"0 0 14 14",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9"})})})]}),o(eo,{view:r},r)]})}function hi(t,e,n,r){return t.className="gm-inspector tex2jax_ignore",t.dataset.lmSuppressShortcuts="true",mt(o($,{children:[o("style",{children:[an,rn,on,nn,sn].join("")}),o(no,{overview:e,first:n,ask:r})]}),t),()=>mt(null,t)}export{hi as mount};
