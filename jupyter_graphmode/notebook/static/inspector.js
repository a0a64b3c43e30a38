var D,yt,En,oe,Je,Ie,wt,Oe,kt,tt,Qe,St,we=Symbol.for("pv"),Be={},je=[],Tn=/^m(i|n|o|s|text|space)$/,Ct=Array.isArray,Pt=je.slice,pe=Object.assign;function ce(t){t&&t.parentNode&&t.remove()}function De(t,e,n,r,i){var o={type:t,props:e,key:n,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:we,__v:i||++yt,__i:-1,__u:0};return!i&&D.vnode&&D.vnode(o),o}function A(t){return t.children}function Re(t,e){this.props=t,this.context=e,this.__g=0}function de(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&de(t.__,t.__i+1)}function et(t){(8&t.__g||(t.__g|=8,oe.push(t),Ie++))&&Je==D.debounceRendering||((Je=D.debounceRendering)||queueMicrotask)(Mt)}function Mt(){try{for(var t,e,n,r,i,o,a,l=1;oe.length;)if(D.__k&&D.__k(),oe.length>l&&oe.sort(wt),t=oe.shift(),l=oe.length,t&&8&t.__g&&(i=t.__P)&&(r=(e=t.__v).__e,o=[],a=[],(n=pe({constructor:we},e)).__v=e.__v+1,D.vnode&&D.vnode(n),nt(i,n,e,t.__n,i.namespaceURI,32&e.__u?[r]:null,o,r||de(e),32&e.__u,a),n.__v=e.__v,n.__.__k[n.__i]=n,$t(o,n,a),e.__=e.__e=null,n.__e!=r))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(p){return p&&(n.__e=p.__e)})}finally{(Ie=oe.length)&&(Je||queueMicrotask)(Mt)}}function Et(t,e,n,r,i,o,a,l,p,m,d){var x,f,c,u,g,_,v,h=r.__k||je;for(Ct(e)||(e=[e]),p=Ln(n,e,h,p,_=e.length),x=0;x<_;x++)(c=n.__k[x])!=null&&(f=~c.__i&&h[c.__i]||Be,c.__i=x,v=nt(t,c,f,i,o,a,l,p,m,d),u=c.__e,(f.ref!=c.ref||8&f.__u)&&(f.ref&&rt(f.ref,null,c,f),c.ref&&d.push(c.ref,c.__c||u,c)),g=g||u,!(4&c.__u)||c.__v&&p&&p==f.__e&&typeof c.type=="function"?typeof c.type=="function"&&v!==void 0?p=v:u&&(p=u.nextSibling):p=Tt(c,p,t,!f.__v),f.__&&(f.__=f.__e=null),c.__u&=-21);return n.__e=g,p}function Ln(t,e,n,r,i){var o,a,l,p,m,d,x,f,c,u=n.length,g=u,_=0,v=0,h=t.__k=Array(i);for(o=0;o<i;o++)(a=e[o])!=null&&typeof a!="boolean"&&typeof a!="function"?(typeof a!="object"||a.constructor===String?a=h[o]=De(null,a):Ct(a)?a=h[o]=De(A,{children:a}):a.constructor===we&&a.__b?a=h[o]=De(a.type,a.props,a.key,a.ref,a.__v):h[o]=a,p=o+_,a.__=t,a.__b=t.__b+1,l=null,~(m=a.__i=$n(a,n,p,g))&&(g--,(l=n[m])&&(l.__u|=2)),l&&l.__v?(a.__u|=16,m==p-1?_--:m==p+1?_++:m!=p&&(m>p?_--:_++,v=1)):(~m||(i>u?_--:i<u&&_++),typeof a.type!="function"&&(a.__u|=4))):h[o]=null;if(v){for(d=[],x=[],o=0;o<i;o++)if((a=h[o])&&16&a.__u){for(_=0,f=d.length;_<f;)d[c=_+f>>1]<a.__i?_=c+1:f=c;d[_]=a.__i,x[o]=_+1}for(_=d.length;o--;)x[o]&&(x[o]==_?_--:h[o].__u|=4)}if(g)for(o=0;o<u;o++)!(l=n[o])||2&l.__u||(l.__e==r&&(r=de(l)),ot(l,l));return r}function Tt(t,e,n,r){var i,o,a,l,p;if(typeof t.type=="function"){if(t.props.__P)return e;if(i=t.__k)for(o=0;o<i.length;o++)(a=i[o])&&(a.__=t,e=Tt(a,e,n,!1));return e}for(e&&!e.parentNode&&(e=de(t))&&!e.parentNode&&(e=null),l=t.__e,p=e;p&&p.nodeType==8;)p=p.nextSibling;for(l!=p&&(!r&&n.moveBefore&&l.parentNode?n.moveBefore(l,e):n.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function $n(t,e,n,r){var i,o=t.key,a=t.type,l=e[n],p=l&&!(2&l.__u);if(l===null&&o==null||p&&o==l.key&&a==l.type)return n;if(r>(p?1:0)){for(i=n-1;i>=0;i--)if((l=e[i])&&!(2&l.__u)&&o==l.key&&a==l.type)return i;for(i=n+1;i<e.length;i++)if((l=e[i])&&!(2&l.__u)&&o==l.key&&a==l.type)return i}return-1}function bt(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function Ae(t,e,n,r,i){var o,a;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof r=="string"&&(t.style.cssText=r=""),r)for(e in r)n&&e in n||bt(t.style,e);if(n)for(e in n)r&&n[e]===r[e]||bt(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof r=="function"||(a=Qe[e]||(Qe[e]=An(e)),(t.__a||(t.__a={}))[e]=tt,o=e!=(e=e.replace(kt,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,a,o):t.removeEventListener(e,a,o));else{if(i=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function An(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[Oe]==null)e[Oe]=tt++;else if(e[Oe]<this.__a[t])return;return n(D.event?D.event(e):e)}}}function nt(t,e,n,r,i,o,a,l,p,m){var d,x,f,c,u,g,_,v,h,w,b,E,S,T,N,P,C,k,L=e.type;if(e.constructor!==we)return null;128&n.__u&&(p=32&n.__u,d=n.__c.__z)&&(e.__u|=p,x=o=[],d.nodeType==8?l=Ne(d,o):o.push(d),l=o[0]||l),(d=D.__b)&&d(e);e:if(typeof L=="function"){f=a.length;try{if(v=e.props,h=(d=L.prototype)&&d.render,w=(d=L.contextType)&&r[d.__c],b=d?w?w.props.value:d.__:r,(c=n.__c)?(e.__c=c,2&c.__g&&(c.__g|=1)):(h?e.__c=c=new L(v,b):(e.__c=c=new Re(v,b),c.constructor=L,c.render=Dn),w&&w.sub(c),c.state||(c.state={}),c.__n=r,c.__g|=8,c.__h=[],c.__k=[]),h&&(c.__s||(c.__s=c.state),L.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=pe({},c.__s)),pe(c.__s,L.getDerivedStateFromProps(v,c.__s)))),u=c.props,g=c.state,c.__v=e,n.__c){if(v!==u&&h&&!L.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(v,b),e.__v==n.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(v,c.__s,b)===!1){e.__v!=n.__v&&(c.props=v,c.state=c.__s,c.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(O){O&&(O.__=e)}),je.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&a.push(c),l=de(n);break e}c.componentWillUpdate&&c.componentWillUpdate(v,c.__s,b),h&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(u,g,_)})}else h&&!L.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),h&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=b,c.props=v,c.__P=t,c.__g&=-5,E=D.__r,S=h?1:25;do c.__g&=-9,E&&E(e),d=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--S);h&&(je.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(r=pe({},r,c.getChildContext())),h&&n.__c&&c.getSnapshotBeforeUpdate&&(_=c.getSnapshotBeforeUpdate(u,g)),T=d&&d.type===A&&d.key==null?d.props.children:d,v.__P&&(d=l,i=(t=v.__P).namespaceURI,p=o=null,n.props&&n.props.__P!=t&&(n.__k.some(function(O){O&&ot(O,O)}),n.__k=null),l=n.__k&&de(n,0)),l=Et(t,T,e,n,r,i,o,a,l,p,m),v.__P&&(e.__e=null,l=d),e.__u&=-161,x&&x.some(ce),c.__h.length&&a.push(c),1&c.__g&&(c.__g&=-4)}catch(O){if(a.length=f,e.__v=null,p||o)if(O&&O.then){if(e.__u|=128|p,o){for(~(C=o.indexOf(l||void 0))||(C=o.length);(k=o[C-1])&&k.nodeType==8;)C--;for(;C<o.length;C++)if(k=o[C])if(o[C]=null,N){if(k==P)break}else{if(k.nodeType!=8)break;k.data.startsWith("$s")&&(P=Ne(N=k))}}if(!N){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;N=l}(d=Ne(N=e.__c.__z||(e.__c.__z=N)))?(e.__e=N,l=d):e.__e=l,l=l&&l.nextSibling}else o&&o.some(ce);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(I){I&&(I.__=e)}),O&&O.then||Lt(e),(d=n.__c)&&d.__v!=e&&((e.__c=d).__v=e),D.__e(O,e,n)}}else l=e.__e=On(n.__e,e,n,r,i,o,a,p,m,t);return(d=D.diffed)&&d(e),l}function Ne(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function Lt(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(Lt))}function $t(t,e,n){for(var r=0;r<n.length;)rt(n[r++],n[r++],n[r++]);D.__c&&D.__c(e,t),t.some(function(i){try{t=i.__h,i.__h=[],t.some(function(o){o.call(i)})}catch(o){D.__e(o,i.__v)}})}function On(t,e,n,r,i,o,a,l,p,m){var d,x,f,c,u,g,_,v,h=n.props||Be,w=e.props,b=e.type;if(b=="svg"?i="http://www.w3.org/2000/svg":b=="math"?i="http://www.w3.org/1998/Math/MathML":i||(i="http://www.w3.org/1999/xhtml"),o){for(d=0;d<o.length;d++)if((u=o[d])&&(b?u.localName==b:u.nodeType==3)){t=u,o[d]=null;break}}if(!t){if(v=m.ownerDocument||document,!b)return v.createTextNode(w);t=v.createElementNS(i,b,w.is?w:m),l&&(D.__m&&D.__m(e,o),l=!1),o=null}if(b){if(m=b=="template"&&t.content||t,o=b=="textarea"&&w.defaultValue!=null?null:o&&Pt.call(m.childNodes),!l&&o)for(h={},d=0;d<t.attributes.length;d++)h[(u=t.attributes[d]).name]=u.value;for(d in h)u=h[d],d=="dangerouslySetInnerHTML"?f=u:d=="children"||d in w||d=="value"&&"defaultValue"in w||d=="checked"&&"defaultChecked"in w||Ae(t,d,null,u,i);for(d in w)u=w[d],d=="children"?c=u:d=="dangerouslySetInnerHTML"?x=u:d=="value"?g=u:d=="checked"?_=u:l&&typeof u!="function"||h[d]===u||Ae(t,d,u,h[d],i);x?(l||f&&(x.__html==f.__html||x.__html==t.innerHTML)||(t.innerHTML=x.__html),e.__k=[]):(f&&(t.textContent=""),(b=="foreignObject"||i=="http://www.w3.org/1998/Math/MathML"&&Tn.test(b))&&(i="http://www.w3.org/1999/xhtml"),Et(m,c,e,n,r,i,o,a,o?o[0]:n.__k&&de(n,0),l,p),o&&o.some(ce)),l&&b!="textarea"||(d="value",b=="progress"&&g==null?t.removeAttribute(d):g==null||g===t[d]&&(b!="progress"||g)||Ae(t,d,g,h[d],i),d="checked",_!=null&&_!=t[d]&&Ae(t,d,_,h[d],i))}else h===w||l&&t.data==w||(t.data=w);return t}function rt(t,e,n,r){try{typeof t=="function"?e?e.__x=t(e)||1:r&&(r=r.__c||r.__e)&&(e=r.__x)&&(r.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(i){D.__e(i,n)}}function ot(t,e,n){var r,i,o,a;if(D.unmount&&D.unmount(t),!(r=t.ref)||r.current&&r.current!=t.__e||rt(r,null,e,t),r=t.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(l){D.__e(l,e)}r.__P=r.__n=null}if(r=t.__k)for(a=0;a<r.length;a++)r[a]&&ot(r[a],e,typeof t.type!="function"||n&&!t.props.__P);n||((r=t.__c)&&(r=r.__z)&&(i=Ne(r,o=[]))&&(r==t.__e&&o.some(ce),ce(i),ce(r)),ce(t.__e)),t.__e=t.__c=t.__=null}function Dn(t,e,n){return this.constructor(t,n)}function st(t,e){var n,r,i,o;D.__&&D.__(t,e),e.nodeType==9&&(e=e.documentElement),r=(n=t&&32&t.__u)?null:e.__k,e.__k=De(A,{children:[t]}),i=[],o=[],nt(e,e.__k,r||Be,Be,e.namespaceURI,r?null:e.firstChild?Pt.call(e.childNodes):null,i,r?r.__e:e.firstChild,n,o),$t(i,e.__k,o),e.__k.props.children=null}function At(t){function e(n){var r,i;return this.getChildContext||(r=new Set,(i={})[e.__c]=this,this.getChildContext=function(){return i},this.shouldComponentUpdate=function(o){this.props.value!=o.value&&r.forEach(function(a){a.__g|=4,et(a)})},this.sub=function(o){r.add(o);var a=o.componentWillUnmount;o.componentWillUnmount=function(){r.delete(o),a&&a.call(o)}}),n.children}return e.__c="__cC"+St++,e.__=t,e.Provider=(e.Consumer=function(n,r){return n.children(r)}).contextType=e,e}D={__e:function(t,e,n,r){for(var i,o,a;e=e.__;)if((i=e.__c)&&(e=i.__v)&&!(1&i.__g)){i.__g|=4;try{if((a=(o=i.constructor)&&o.getDerivedStateFromError)&&i.setState(o.getDerivedStateFromError(t)),i.componentDidCatch&&(i.componentDidCatch(t,r||{}),a=1),a&&8&i.__g)return void(i.__g|=2)}catch(l){t=l}}throw Ie=0,t}},yt=0,En=function(t){return t!=null&&t.constructor===we},Re.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=pe({},this.state)),typeof t=="function"&&(t=t(pe({},n),this.props)),t&&(pe(n,t),this.__v&&(e&&this.__k.push(e),et(this)))},Re.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),et(this))},Re.prototype.render=A,oe=[],Ie=0,wt=function(t,e){return t.__v.__b-e.__v.__b},Oe=Symbol(),kt=/(PointerCapture)$|Capture$/i,tt=0,Qe={},St=0;var zt,W,Ot,it=Object.is,ze=0,Vt=[],Ve=[],V=D,Dt=V.__r,Rt=V.diffed,Nt=V.__c,It=V.unmount;function he(t){var e=zt++;V.__h&&V.__h(W,e,ze||t),ze=0;var n=W.__H||(W.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function $(t){return ze=1,Rn(Ft,t)}function Rn(t,e,n){var r,i=he(2);return i.t=t,i.__c||(i.__=[n?n(e):Ft(void 0,e),function(o){var a=(i.__N||i.__)[0],l=i.t(a,o);it(a,l)||(i.__N=[l,i.__[1]],i.__c.setState({}))}],i.__c=W,W.__f||(W.__f=!0,W.shouldComponentUpdate=(r=W.shouldComponentUpdate,function(o,a,l){var p=this.__H;if(!p)return!0;var m=!1,d=this.props!=o;if(p.__.some(function(f){f.__N&&(m=!0,it(f.__[0],f.__N[0])||(d=!0))}),r){var x=r.call(this,o,a,l);return m?x||d:x}return!m||d}))),i.__}function me(t,e){var n=he(3);!V.__s&&lt(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,W.__H.__h.push(n))}function Se(t,e){var n=he(4);!V.__s&&lt(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,W.__h.push(n))}function G(t){return ze=5,q(function(){return{current:t}},[])}function q(t,e){var n=he(7);return lt(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function Wt(t){var e=W.context[t.__c],n=he(9);return n.c=t,e?(n.__==null&&(n.__=!0,e.sub(W)),e.props.value):t.__}function Ht(t){var e=he(10),n=$();return e.__=t,W.componentDidCatch||(W.componentDidCatch=function(r,i){e.__&&e.__(r,i),n[1](r)}),[n[0],function(){return n[1]()}]}function Kt(t){for(var e,n=[],r=function(){try{ke(e)}catch(i){t?V.__e(i,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw i},n.push(e))}};e=Ve.shift();)r();Ve=n}function Nn(){var t;do for(Kt(1);t=Vt.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(ke),e.__h.some(at),e.__h=[]}catch(n){e.__h=[],V.__e(n,t.__v)}}while(Ve.length)}V.__k=Kt,V.__r=function(t){Dt&&Dt(t);var e=t.__c,n=e.__H;n&&(W==e?e.__h=[]:(n.__h.some(ke),n.__h.some(at)),n.__h=[],n.__.some(function(r){r.__N&&(r.__=r.__N),r.u=r.__N=void 0})),W=e,zt=0},V.diffed=function(t){Rt&&Rt(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&jt(Vt.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),W=null},V.__c=function(t,e){e.some(function(n){try{n.__h.some(ke),n.__h=n.__h.filter(function(r){return!r.__||at(r)})}catch(r){n.__h=[function(){throw r}]}}),Nt&&Nt(t,e)},V.unmount=function(t){It&&It(t);var e,n,r=t.__c;r&&r.__H&&(r.__H.__.some(function(i){try{if(i.__P&&i.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}i.__P=n,jt(Ve.push(i))}else ke(i)}catch(o){e=o}}),r.__H=void 0,e&&V.__e(e,r.__v))};var Bt=typeof requestAnimationFrame=="function";function In(t){var e=function(){clearTimeout(n),Bt&&cancelAnimationFrame(r),setTimeout(t)},n=setTimeout(e,35),r=Bt&&requestAnimationFrame(e)}function jt(t){t!=1&&Ot==V.requestAnimationFrame||((Ot=V.requestAnimationFrame)||In)(Nn)}function ke(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function at(t){t.__c=t.__()}function lt(t,e){return!t||t.length!=e.length||e.some(function(n,r){return!it(n,t[r])})}function Ft(t,e){return typeof e=="function"?e(t):e}var ct=At(null),R=()=>Wt(ct),pt=1e9,te=(t,e)=>[t,e,0,e,pt];function Y(t,e){return!!t&&!!e&&t[0]===e[0]&&t[1]===e[1]}function Ce(t,e){return t.rows.some(n=>Y(n[6],e))}function se(t){let{program:e,selection:n}=R(),r=[...t].sort((o,a)=>a.events.length-o.events.length),i=e&&t.includes(e)?[e,...r]:r;return i.find(o=>Ce(o,n.place))??i[0]}function We(t){let{ask:e}=R(),n=q(()=>new Map,[]),[,r]=$({}),i=JSON.stringify(t);return me(()=>{!t||n.has(i)||(n.set(i,{}),e(t).then(o=>n.set(i,{answer:o})).catch(o=>n.set(i,{error:o.message})).then(()=>r({})))},[i]),n.get(i)??{}}var Bn=Symbol.for("pv"),jn=0;function s(t,e,n,r,i,o){e||(e={});var a,l,p=e;if("ref"in p&&typeof t!="function")for(l in p={},e)l=="ref"?a=e[l]:p[l]=e[l];var m={type:t,props:p,key:n,ref:a,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Bn,__v:--jn,__i:-1,__u:0};return(i||o)&&(m.__source=i,m.__self=o),D.vnode&&D.vnode(m),m}function j(...t){return t.filter(Boolean).join(" ")}var H=(t,e,n)=>Math.max(e,Math.min(n,t)),J=(t,e)=>`${t.toLocaleString("en")} ${e}${t===1?"":"s"}`;function ue(t){return t>=.1?`${t.toFixed(2)} s`:t>=.001?`${(t*1e3).toFixed(1)} ms`:`${Math.round(t*1e6)} \xB5s`}function K(t){return e=>{e.ctrlKey||e.metaKey||e.altKey||!t[e.key]||(e.preventDefault(),e.stopPropagation(),t[e.key](e))}}function X(t,e,n){Se(()=>{let r=t.current,i=e.map(l=>r?.querySelector(l)).find(Boolean);if(!r||!i)return;let o=r.getBoundingClientRect(),a=i.getBoundingClientRect();(a.top<o.top+8||a.bottom>o.bottom-16)&&(r.scrollTop+=a.top-o.top-Math.max(12,(o.height-a.height)/2)),a.width<o.width&&(a.left<o.left||a.right>o.right)&&(r.scrollLeft+=a.left-o.left-(o.width-a.width)/2)},n)}function F({text:t}){return s(A,{children:t.split("`").map((e,n)=>n%2?s("code",{children:e},n):e)})}function ne({children:t}){return s("p",{class:"gm-empty",children:t})}function B({label:t,pressed:e,primary:n,...r}){let i=j("gm-button",n&&"gm-primary");return s("button",{type:"button",class:i,title:t,"aria-label":t,"aria-pressed":e,...r})}function ge({label:t,options:e,chosen:n,onChoose:r}){return s("select",{"aria-label":t,title:t,value:n,onChange:i=>r(+i.currentTarget.value),children:e.map((i,o)=>s("option",{value:o,children:i},o))})}function ie({among:t,program:e}){let{choose:n,selection:r,select:i}=R(),o=l=>{n(t[l]),Ce(t[l],r.place)||i({place:null})},a=t.map(l=>`${l.isCompiled?"compiled":"parsed"}: ${l.title}`);return s(ge,{label:"Code",options:a,chosen:t.indexOf(e),onChoose:o})}function He(){let{showsChecks:t,setShowsChecks:e}=R();return s("label",{title:"Guards, checkpoints and the tests that feed them",children:[s("input",{type:"checkbox",checked:t,onChange:()=>e(!t)}),"checks"]})}function _e(){let{remarks:t}=R().overview;return s(ne,{children:s(F,{text:t.join("; ")||"There is no code here."})})}var Ut=`/* Every colour is mixed with the theme's text or background, so one sheet serves light and dark. */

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
  & .gm-format {
    --tone: var(--blue);
  }
  & [data-tier="python"] {
    --tone: var(--faint);
  }
  & [data-tier="slow"],
  & [data-holds="false"],
  & .gm-user,
  & [data-format="dense"] {
    --tone: var(--amber);
  }
  & [data-tier="exit"] {
    --tone: var(--pink);
  }
  & [data-sign="-"],
  & .gm-error {
    --tone: var(--red);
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

/* The frame of every view */

.gm-tabs {
  display: flex;
  flex-wrap: wrap;
  padding: 0 4px;
  border-bottom: 1px solid var(--rule);
  background: var(--shade);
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
  gap: 3px;
}
.gm-hint {
  color: var(--faint);
  font-size: 12px;
  white-space: nowrap;
}
.gm-counter {
  min-width: 9ch;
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
.gm-details dd,
.gm-fused {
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
.gm-facts b {
  flex: 0 0 92px;
  color: var(--tone, var(--faint));
  font-weight: 600;
}

@container (width < 760px) {
  .gm-split {
    grid-template: 170px minmax(0, 1fr) / minmax(0, 1fr);
    height: calc(var(--height) + 140px);
  }
  .gm-halves {
    grid-template-rows: minmax(0, 3fr) minmax(0, 2fr);
  }
  .gm-side {
    border-right: 0;
    border-bottom: 1px solid var(--rule);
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

/* Listings */

.gm-listing {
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
}
.gm-code::after {
  content: "\\200b";
}
.gm-side .gm-source {
  display: grid;
  grid-template-columns: minmax(max-content, 1fr);
  align-content: start;
}
.gm-side .gm-source .gm-code {
  white-space: pre;
  flex-basis: auto;
}
.gm-main .gm-code {
  padding-left: 4ch;
  text-indent: -4ch;
}
.gm-code mark {
  border-radius: 3px;
  background: color-mix(in srgb, var(--blue) 26%, var(--paper));
  color: inherit;
  box-shadow: 0 1.5px var(--blue);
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
  background-color: color-mix(in srgb, var(--blue) 11%, var(--paper));
}
.gm-line:is(.gm-related, .gm-selected) .gm-gutter {
  color: var(--blue);
  font-weight: 700;
}
.gm-line.gm-selected {
  box-shadow:
    inset 0 1px var(--blue),
    inset 0 -1px var(--blue);
  background-image: linear-gradient(#2f81f714, #2f81f714);
}

.gm-source-view .gm-line,
.gm-pairs .gm-line {
  flex-wrap: wrap;
}
.gm-time {
  flex: 0 0 92px;
  padding-left: 12px;
  font-size: 11px;
}
.gm-time span {
  display: block;
  padding: 0 4px;
  border-radius: 3px;
  line-height: 15px;
  text-align: right;
  background: linear-gradient(
    to left,
    color-mix(in srgb, var(--tone) 32%, transparent) var(--share),
    transparent 0
  );
}
.gm-tier {
  flex: 0 0 58px;
  color: var(--tone);
  font: 600 11px / 19px var(--jp-ui-font-family, sans-serif);
  text-align: right;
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

/* Diagrams */

.gm-diagram {
  position: relative;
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
  position: absolute;
  top: 8px;
  right: 18px;
  display: flex;
  flex-direction: column;
  gap: 3px;
  font-size: 11px;
}
.gm-inspector .gm-canvas-tools .gm-button {
  padding: 0 4px;
  min-height: 22px;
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
  fill: color-mix(in srgb, var(--tone) 3%, transparent);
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

/* Sparse */

.gm-matrices {
  display: flex;
  flex-wrap: wrap;
  gap: 10px 22px;
  padding: 10px;
  max-height: 230px;
  overflow: auto;
}
.gm-matrix {
  display: flex;
  align-items: center;
  gap: 10px;
  margin: 0;
}
.gm-matrix svg {
  width: 88px;
  height: 88px;
  fill: var(--blue);
  shape-rendering: crispEdges;
  overflow: visible;
}
.gm-plot {
  fill: var(--shade);
  stroke: var(--stroke);
  vector-effect: non-scaling-stroke;
}
.gm-matrix figcaption {
  display: flex;
  flex-direction: column;
  color: var(--faint);
  font-size: 12px;
}
.gm-matrix b {
  color: var(--ink);
  font: 700 13px var(--mono);
}
.gm-pairs {
  padding-top: 0;
  border-top: 1px solid var(--rule);
}
.gm-pairs .gm-divider {
  display: grid;
  grid-template-columns: 1fr 1fr;
  padding: 3px 0;
  text-indent: 36px;
}
.gm-half {
  flex: 1 1 0;
  min-width: 0;
}
.gm-half .gm-format {
  margin-left: 6px;
  color: var(--tone);
  font-size: 10px;
  line-height: 13px;
}
.gm-made .gm-code {
  display: block;
}
.gm-made:not(.gm-changed) {
  opacity: 0.55;
}
.gm-changed {
  border-radius: 3px;
  background: color-mix(in srgb, var(--green) 11%, var(--paper));
}
`;function ve(t,e){let[n,r,i,o,a,l,p]=t.rows[e];return{id:n,name:r,text:i,type:o,kind:a,inputs:l,place:p.length?p:null}}function Q({name:t,text:e}){return t&&e?`${t} = ${e}`:t||e}function ae(t){return t.flatMap(e=>"arms"in e?e.arms.flatMap(ae):e)}var dt=28,[Ke,Gt,Vn,Wn,mt,Hn,Pe]=[10,18,12,8,14,44,16];function Yt(t,e){let n=Jt(t,e),r=Fe(n.width+2*Pe,n.height+2*Pe,n.spine+Pe);return ut(r,n,Pe,Pe),r}function Fe(t,e,n){return{width:t,height:e,spine:n,...{cards:[],frames:[],collapsed:[],edges:[]},entries:new Map,exits:[]}}function ut(t,e,n,r){for(let i of[...e.cards,...e.frames,...e.collapsed])i.x+=n,i.y+=r;for(let i of[...e.edges,...e.exits])i.points=i.points.map(o=>[o[0]+n,o[1]+r]);t.cards.push(...e.cards),t.frames.push(...e.frames),t.collapsed.push(...e.collapsed),t.edges.push(...e.edges)}var Me=t=>t.points[t.points.length-1],Ee=(t,e)=>t.points.push([Me(t)[0],e]),Xt=(t,e)=>t.points.push([e,Me(t)[1]]);function qt(t,e){let n=new Set(e.map(p=>p.id)),r=e.flatMap(p=>p.to.map(([m,d])=>({from:p.id,to:m,label:d}))),i=e.length===1?r:r.filter(({to:p})=>!n.has(p)),o=[...new Map(i.map(p=>[p.to,p])).values()],a=Fe(t.width,t.height,t.width/2),l=Math.min(Hn,t.width/2/o.length);return a.entries=new Map(e.map(p=>[p.id,a.spine])),a.exits=o.map((p,m)=>({...p,label:e.length===1?p.label:"",isBack:!1,points:[[a.spine+m*l,t.height]]})),a}function Kn(t,e){if(!("arms"in t)){let r=e.card(t);return{...qt(r,[t]),cards:[{what:t,x:0,y:0,...r}]}}let n=e.collapsed(t);return n?{...qt(n,ae([t])),collapsed:[{what:t,x:0,y:0,...n}]}:Fn(t,e)}function Fn(t,e){let n=t.arms.filter(p=>p.length).map(p=>Jt(p,e)),r=dt+Math.max(...n.map(p=>p.height))+Ke,i=Fe(0,r,0),o={what:t,x:0,y:0,width:0,height:r};i.frames.push(o);let a=Math.max(Ke,e.labelWidth(t)+Ke-n[0].spine),l=n.map(p=>{ut(i,p,a,dt);for(let[d,x]of p.entries)i.entries.set(d,a+x);for(let d of p.exits)Ee(d,r);i.exits.push(...p.exits);let m=a+p.spine;return a+=p.width+Gt,m});return i.width=o.width=a-Gt+Ke,i.spine=(l[0]+l[l.length-1])/2,i}function Zt(t,e,n){let r=[...e,0];for(let i of t.sort((o,a)=>o.last-o.first-(a.last-a.first))){let o=Math.max(...r.slice(i.first,Math.max(i.last,i.first+1)))+Vn;for(let a=Math.max(0,i.first-1);a<=i.last;a++)r[a]=Math.max(r[a],o);i.x=n*o}return Math.max(...r)}function Jt(t,e){let n=t.map(u=>Kn(u,e)),r=n.length,i=new Map(n.flatMap((u,g)=>[...u.entries.keys()].map(_=>[_,g]))),o=new Map,a=new Map;n.forEach((u,g)=>{for(let{to:_}of u.exits){let v=i.get(_)??r;v<=g?a.set(_,{first:v,last:g+1,x:0}):v>g+1&&!o.has(_)&&o.set(_,{first:g+1,last:v,x:0})}});let l=Zt([...a.values()],n.map(u=>u.spine),-1),p=Zt([...o.values()],n.map(u=>u.width-u.spine),1),m=Fe(l+p,0,l),d=u=>{let g=n[i.get(u)];return l-g.spine+g.entries.get(u)},x=[],f=[],c=0;for(let u=0;u<=r;u++){let g=f.filter(({to:h})=>i.get(h)===u);f=f.filter(({to:h})=>i.get(h)!==u);let _=[],v=[];for(let h of n[u-1]?.exits??[]){let w=i.get(h.to)??r,b=w<u?a.get(h.to):w>u||u===r?o.get(h.to):null;(w<u?v:w===u&&u<r?g:f).push(h),b&&_.push([h,l+b.x])}_.push(...g.map(h=>[h,d(h.to)])),c=Un(_,c),u>0&&u<r&&(c=Math.max(c+mt,x[u-1]+n[u-1].height+2*mt));for(let h of v){let w=i.get(h.to),b=!("arms"in t[w]);h.isBack=!0,Ee(h,x[w]+(b?11:-6)),Xt(h,b?l-n[w].spine:d(h.to))}for(let h of g)Ee(h,c+(n[u].frames.length?dt:0));m.edges.push(...g,...v),u<r&&(x.push(c),ut(m,n[u],l-n[u].spine,c),c+=n[u].height)}m.height=c,m.exits=f;for(let u of f)Ee(u,c);for(let u of n[0]?.entries.keys()??[])m.entries.set(u,d(u));return m}function Un(t,e){let n=t.filter(([a,l])=>Math.abs(Me(a)[0]-l)>.5),r=([a,l])=>Me(a)[0]*Math.sign(Me(a)[0]-l),i=new Map,o=e;for(let[a,l]of n.sort((p,m)=>r(p)-r(m)))i.has(a.to)||(o+=i.size?Wn:mt+2,i.set(a.to,o)),Ee(a,i.get(a.to)),Xt(a,l);return o}function Ue(t,e){let n=t.filter((o,a)=>{let[l,p]=[t[a-1],t[a+1]];return!l||!p?!0:!(l[0]===o[0]&&l[1]===o[1])&&!(l[0]===o[0]&&o[0]===p[0]&&o[1]!==p[1])}),r=(o,a)=>{let l=Math.hypot(a[0]-o[0],a[1]-o[1])||1,p=Math.min(e/l,.5);return[o[0]+(a[0]-o[0])*p,o[1]+(a[1]-o[1])*p]};return n.map((o,a)=>a===0?`M${o}`:a===n.length-1?`L${o}`:`L${r(o,n[a-1])}Q${o} ${r(o,n[a+1])}`).join("")}var ft=12,[gt,Ge,en,Gn,Qt,qn]=[22,18,5,6,52,.875],xe={phi:["M0 -4.2L4.2 0 0 4.2-4.2 0Z","phi or parameter"],value:["M-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0","value"],array:["M-3.4-3.4h6.8v6.8h-6.8Z","new array"],call:["M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0","call"],store:["M-4-3.2h8L0 4Z","store"],flow:["M-3-4L4 0-3 4Z","control"],check:["M-3.5 0l2.5 3 4.5-6","check"],python:["M-3-3L3 3M3-3L-3 3","left to Python"]};function tn(t){return t.length>Qt?`${t.slice(0,Qt-1)}\u2026`:t}function nn(t){let e=new Map,n=new Map;t.forEach((o,a)=>{if(o.sign!=="-"){for(let l of o.kind==="phi"?[]:o.inputs)n.get(e.get(l)??-1)?.push(a);e.set(o.id,a),n.set(a,[])}});let r=[],i=[];for(let[o,a]of n){a.includes(o+1)&&i.push({from:o,users:[o+1],lane:0});let l=a.filter(d=>d>o+1);if(!l.length)continue;let p=r.findIndex(d=>d<=o),m=p<0?r.length:p;m>=Gn||(r[m]=l[l.length-1],i.push({from:o,users:l,lane:m+1}))}return i}var rn=t=>13+en*Math.max(0,...t.map(e=>e.lane)),on=t=>t.some(e=>e.sign),sn=t=>t.place?`line ${t.place[1]}`:"";function an(t,e,n){let{rows:r}=e,i=rn(nn(r))+20+(on(r)?10:0),o=r.map(p=>{let m=p.type?n(p.type)*qn+14:0;return i+n(tn(p.room??Q(p)))+m}),a=n(t.title)+n(e.tag===void 0?sn(t):"mature")+26,l=(t.title?gt:0)+r.length*Ge+(r.length?6:0);return{width:2*Math.ceil(Math.max(a,...o)/2),height:Math.max(l,10)}}function ln({placed:t,content:e,stateOf:n,onPick:r}){let{what:i,x:o,y:a,width:l,height:p}=t,{rows:m}=e,d=nn(m),x=rn(d),f=g=>(i.title?gt:0)+3+Ge*(g+.5),c=x+10+(on(m)?10:0),u=({from:g,lane:_},v)=>{let h=_?x-3-en*_:x;return[g,g,v,v].map((w,b)=>[b%3?h:x,f(w)])};return s("g",{class:j("gm-card",e.state),"data-card":i.id,transform:`translate(${o} ${a})`,children:[s("rect",{class:"gm-card-box",width:l,height:p,rx:6}),i.title&&s(A,{children:[m.length>0&&s("path",{class:"gm-card-rule",d:`M0 ${gt}H${l}`}),s("text",{class:"gm-card-title",x:9,y:15,children:i.title}),s("text",{class:"gm-card-tag",x:l-8,y:15,children:e.tag??sn(i)})]}),s("path",{class:"gm-wire",d:d.flatMap(g=>g.users.map(_=>Ue(u(g,_),4))).join("")}),m.map((g,_)=>{let v=tn(Q(g)),h=v.slice(0,g.name.length);return s("g",{class:j("gm-node",g.state,n(g)),"data-kind":g.kind,"data-sign":g.sign,transform:`translate(0 ${f(_)})`,onClick:()=>r(g),children:[s("title",{children:`${Q(g)}${g.type&&`
${g.type}`}`}),s("rect",{x:2,y:-Ge/2,width:l-4,height:Ge,rx:3}),s("path",{class:"gm-symbol",transform:`translate(${x} 0)`,d:xe[g.kind][0]}),g.sign&&s("text",{class:"gm-node-sign",x:x+8,y:4,children:g.sign==="+"?"+":"\u2212"}),s("text",{class:"gm-node-text",x:c,y:4,children:[s("tspan",{class:"gm-node-name",children:h}),v.slice(h.length)]}),g.type&&s("text",{class:"gm-node-type",x:l-8,y:4,children:g.type})]},_)})]})}var Zn="and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield True False None",Yn=new RegExp(["(?<comment>#.*|^%%.*)",String.raw`(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`,String.raw`(?<keyword>(?:${Zn.replaceAll(" ","|")})(?![\p{L}\d_]))`,String.raw`(?<number>\d[\d_.]*(?:e[-+]?\d+)?j?)`,String.raw`[\p{L}_][\p{L}\d_]*|[^]`].join("|"),"gu");function le(t){let e=[[]];for(let n of t.join(`
`).matchAll(Yn)){let r=Object.entries(n.groups??{}).find(([,i])=>i)?.[0]??"";n[0].split(`
`).forEach((i,o)=>{o&&e.push([]);let a=e[e.length-1],l=a[a.length-1];l?.[1]===r?l[0]+=i:a.push([i,r])})}return e}function re({tokens:t,from:e=0,to:n=0}){let r=(i,o)=>{let a=0;return t.map(([l,p],m)=>{let d=l.slice(Math.max(0,i-a),Math.max(0,o-a));return a+=l.length,p&&d?s("span",{class:`gm-${p}`,children:d},m):d})};return s("span",{class:"gm-code",children:[r(0,e),n>e&&s("mark",{children:r(e,n)}),r(n,1/0)]})}var be=({text:t})=>s(re,{tokens:le([t])[0]});function Xn(t,e,n,r){if(!r||r[0]!==e||r[4]===pt)return{};if(n<r[1]||n>r[3])return{};if(r[3]-r[1]>1&&n>r[1])return{};let i=new TextEncoder().encode(t),o=a=>new TextDecoder().decode(i.slice(0,a)).length;return{from:n===r[1]?o(r[2]):Math.max(0,t.search(/\S/)),to:n===r[3]?o(r[4]):t.length}}var fe={native:["native","ran as machine code"],library:["library","Python called NumPy or another installed package"],python:["Python","ran in Python"],slow:["Python","stayed in Python, and may matter"],exit:["exit","native code handed over to Python here"]};function ht(t){return q(()=>{let e=new Map(t.lines.map(n=>[`${n.source}:${n.line}`,n]));return(n,r)=>e.get(`${n}:${r}`)},[t])}function ee({program:t,related:e=[],annotate:n}){let{overview:r,selection:i,select:o}=R(),{place:a}=i,l=G(null),p=ht(r),m=q(()=>r.sources.map(u=>le(u.lines)),[r]),d=new Set(e.map(u=>u&&`${u[0]}:${u[1]}`)),x=`[data-line="${t?.place?.slice(0,2).join(":")}"]`;X(l,[".gm-selected",".gm-related",x],[a,t,[...d].join()]);let f=u=>()=>{let g=r.sources.flatMap((w,b)=>w.lines.map((E,S)=>[b,w.first+S])),_=g.findIndex(([w,b])=>w===a?.[0]&&b===a[1]),[v,h]=g[H(_+u,0,g.length-1)];o({place:te(v,h)})},c=K({ArrowUp:f(-1),ArrowDown:f(1),Escape:()=>o({place:null})});return s("div",{ref:l,class:"gm-listing gm-source",role:"listbox","aria-label":"Source",tabIndex:0,onKeyDown:c,children:r.sources.map((u,g)=>s(A,{children:[g>0&&s("div",{class:"gm-divider",children:[u.title,", from another cell or file"]}),u.lines.map((_,v)=>{let h=u.first+v,w=`${g}:${h}`,b=p(g,h),E=a?.[0]===g&&a[1]===h;return s("div",{role:"option","aria-selected":E,"data-line":w,"data-tier":b?.tier,title:b?.tier?fe[b.tier][1]:void 0,class:j("gm-line",E&&"gm-selected",d.has(w)&&"gm-related"),onClick:()=>o({place:te(g,h)}),children:[s("span",{class:"gm-gutter",children:h}),s(re,{tokens:m[g][v],...Xn(_,g,h,a)}),n?.(b)]},w)})]}))})}var Jn="fill stroke stroke-width stroke-dasharray opacity font-family font-size font-weight text-anchor text-decoration".split(" ");function cn(t){return t.replace(/color\(srgb ([^)]*)\)/,(e,n)=>{let[r,i,o,a=1]=n.split(/[ /]+/).map(Number);return`rgba(${[r,i,o].map(l=>Math.round(l*255))},${a})`})}function pn(t,e){let n=t.cloneNode(!0),r=n.querySelectorAll("*");t.querySelectorAll("*").forEach((a,l)=>{let p=getComputedStyle(a);for(let m of Jn)r[l].setAttribute(m,cn(p.getPropertyValue(m)));r[l].removeAttribute("class")}),n.style.background=cn(getComputedStyle(t.parentElement).backgroundColor);let i=new Blob([new XMLSerializer().serializeToString(n)],{type:"image/svg+xml"}),o=Object.assign(document.createElement("a"),{href:URL.createObjectURL(i),download:`${e.replace(/\W+/g,"-")}.svg`});o.click(),setTimeout(URL.revokeObjectURL,6e4,o.href)}var mn='ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',[Qn,er,tr,dn]=[.05,.85,3,1.2],un=document.createElement("canvas").getContext("2d");un.font=`${ft}px ${mn}`;var _t=t=>un.measureText(t).width;function qe({kind:t,place:e}){return e?`${t} ${e[1]}${e[3]>e[1]?`\u2013${e[3]}`:""}`:t}function ye({title:t,items:e,contentOf:n,shape:r,isMarked:i,edgeState:o,isPassive:a}){let{selection:l,select:p}=R(),m=G(null),[d,x]=$(new Set),f=new Map(ae(e).map(y=>[y.id,n(y)])),c=y=>f.get(y.id),u=y=>ae(y).flatMap(U=>c(U).rows),g=y=>`\u25B8 ${qe(y)}: ${J(u([y]).length,"node")}`,_=q(()=>Yt(e,{card:y=>an(y,c(y),_t),collapsed:y=>d.has(y.id)?{width:_t(g(y))+24,height:28}:null,labelWidth:y=>_t(`\u25BE ${qe(y)}`)+8}),[e,d,...r]),{zoom:v,zoomBy:h,fit:w,gestures:b}=rr(m,_,e);X(m,[".gm-active.gm-node",".gm-active",".gm-selected",".gm-related","[data-sign]"],[l,_.cards.length&&e,v===0]);let S=u(e).filter(y=>y.sign!=="-"),T=S.find(y=>y.id===l.node),N=y=>{if(a)return"";let U=y.id===l.node&&"gm-selected"||T?.inputs.includes(y.id)&&"gm-input"||T&&y.inputs.includes(T.id)&&"gm-user"||!T&&Y(y.place,l.place)&&"gm-related";return j(U,i?.(y)&&"gm-found")},P=y=>y&&p({place:y.place,node:y.id}),C=y=>()=>{let U=T?S.indexOf(T)+y:S.findIndex(Xe=>N(Xe));P(S[H(U,0,S.length-1)])},k=y=>{let U=new Set(d);U.delete(y.id)||U.add(y.id),x(U)},L={ArrowUp:C(-1),ArrowDown:C(1),ArrowLeft:()=>P(S.find(y=>y.id===T?.inputs[0])),ArrowRight:()=>P(S.find(y=>T&&y.inputs.includes(T.id))),Escape:()=>p({place:null})},[O,I]=[()=>h(dn),()=>h(1/dn)],Z=K({...a?{}:L,"+":O,"=":O,"-":I}),M=(y,U)=>({role:"button",tabindex:0,"aria-expanded":U,"aria-label":qe(y),onClick:()=>k(y),onKeyDown:K({Enter:()=>k(y)," ":()=>k(y)})}),z=({x:y,y:U,width:Xe,height:Mn})=>({x:y,y:U,width:Xe,height:Mn,rx:9});return s("div",{class:"gm-diagram",children:[s("div",{ref:m,class:"gm-canvas",role:"application","aria-label":t,tabIndex:0,onKeyDown:Z,...b,children:s("svg",{"aria-label":t,width:_.width*v,height:_.height*v,viewBox:`0 0 ${_.width} ${_.height}`,style:{fontFamily:mn,fontSize:`${ft}px`},children:[_.frames.map(y=>s("g",{class:`gm-frame gm-${y.what.kind}`,children:[s("rect",{...z(y)}),s("text",{x:y.x+8,y:y.y+17,...M(y.what,!0),children:["\u25BE ",qe(y.what)]})]},y.what.id)),_.edges.map(y=>s(nr,{edge:y,state:o?.(y)},y.from+y.to)),_.collapsed.map(y=>s("g",{class:j(`gm-frame gm-collapsed gm-${y.what.kind}`,u([y.what]).some(U=>N(U))&&"gm-related"),...M(y.what,!1),children:[s("rect",{...z(y)}),s("text",{x:y.x+12,y:y.y+18,children:g(y.what)})]},y.what.id)),_.cards.map(y=>s(ln,{placed:y,content:c(y.what),stateOf:N,onPick:P},y.what.id))]})}),s("div",{class:"gm-canvas-tools",children:[s(B,{label:"Zoom in",onClick:O,children:"+"}),s(B,{label:"Zoom out",onClick:I,children:"\u2212"}),s(B,{label:"Fit",onClick:w,children:"Fit"}),s(B,{label:"Save as SVG",onClick:()=>pn(m.current?.firstChild,t),children:"SVG"})]})]})}function nr({edge:t,state:e}){let{points:n,label:r,isBack:i}=t,[o,a]=n[n.length-1],l=i?`M${o} ${a}l-7-3.6v7.2z`:`M${o} ${a}l-3.6-7h7.2z`;return s("g",{class:j("gm-edge",i&&"gm-back",e),children:[s("path",{class:"gm-edge-line",d:Ue(n,7)}),s("path",{class:"gm-edge-head",d:l}),r&&s("text",{x:n[0][0]+4,y:n[0][1]+11,children:r})]})}function rr(t,e,n){let[r,i]=$(0),o=()=>t.current,a=G(null),l=G(!1),p=()=>Math.min(1,(o().clientWidth-16)/e.width);Se(()=>{l.current||(a.current=[e.spine,o().scrollTop/(r||1),o().clientWidth/2,0],i(Math.max(er,p())))},[n]),Se(()=>{if(!a.current||!r)return;let[f,c,u,g]=a.current;o().scrollTo(f*r-u,c*r-g),a.current=null},[r]);let m=(f,c=o().clientWidth/2,u=o().clientHeight/2)=>{let g=Math.max(0,(o().clientWidth-e.width*r)/2);a.current=[(o().scrollLeft+c-g)/r,(o().scrollTop+u)/r,c,u],l.current=!0,i(H(r*f,Qn,tr))};return{zoom:r,zoomBy:m,fit:()=>m(Math.min(p(),o().clientHeight/e.height)/r),gestures:{onWheel(f){if(!f.ctrlKey&&!f.metaKey)return;f.preventDefault();let{left:c,top:u}=o().getBoundingClientRect();m(Math.exp(-H(f.deltaY,-40,40)/200),f.clientX-c,f.clientY-u)},onPointerMove(f){f.buttons===1&&f.pointerType==="mouse"&&o().scrollBy(-f.movementX,-f.movementY)}}}}function gn(){let{overview:t}=R(),e=[...t.parsed,...t.compiled],n=se(e);return n?s(or,{programs:e,program:n},e.indexOf(n)):s(_e,{})}function or({programs:t,program:e}){let{selection:n,select:r,showsChecks:i}=R(),[o,a]=$(e.isCompiled?e.stages.length-1:0),[l,p]=$(""),{items:m,name:d}=e.stages[o],x=h=>h.rows.map(w=>ve(e,w)).filter(w=>i||w.kind!=="check"),f=ae(m).flatMap(x),c=h=>w=>!!h&&`${Q(w)} ${w.type}`.toLowerCase().includes(h.toLowerCase()),u=f.filter(c(l)),g=h=>h&&r({place:h.place,node:h.id}),_=f.find(h=>h.id===n.node),v=_?u.indexOf(_):-1;return s(A,{children:[s("div",{class:"gm-bar",children:[s(ie,{among:t,program:e}),s(ge,{label:"Stage",options:e.stages.map(h=>`after ${h.name}`),chosen:o,onChoose:a}),s(He,{}),s("span",{class:"gm-spacer"}),l&&s("span",{class:"gm-hint",children:`${v+1} of ${u.length}`}),s("input",{type:"search","aria-label":"Search nodes",placeholder:"Search nodes",value:l,onInput:({currentTarget:{value:h}})=>{p(h),g(f.find(c(h)))},onKeyDown:h=>h.key==="Enter"&&g(u[(v+1)%u.length])})]}),s("div",{class:"gm-split",children:[s("div",{class:"gm-side",children:[s(ee,{program:e}),_&&s(ir,{row:_,rows:f,pick:g})]}),s(ye,{title:`${e.title} after ${d}`,items:m,contentOf:h=>({rows:x(h)}),shape:[i],isMarked:c(l)})]}),s(sr,{kinds:new Set(f.map(h=>h.kind))})]})}function sr({kinds:t}){return s("div",{class:"gm-bar gm-footer gm-legend",children:[Object.keys(xe).filter(e=>t.has(e)).map(e=>s("span",{"data-kind":e,children:[s("svg",{viewBox:"-6 -6 12 12",width:"12",height:"12","aria-hidden":"true",children:s("path",{class:"gm-symbol",d:xe[e][0]})}),xe[e][1]]},e)),s("span",{class:"gm-spacer"}),s("span",{children:"\u2191 \u2193 nodes \xB7 \u2190 input \xB7 \u2192 user"})]})}function ir({row:t,rows:e,pick:n}){let{answer:r,error:i}=We(t.place&&{ask:"details",place:t.place}),o=(a,l,p)=>p.length>0&&s(A,{children:[s("dt",{children:a}),s("dd",{children:p.map(m=>s("button",{type:"button",class:`gm-chip ${l}`,onClick:()=>n(m),children:m.name||m.text},m.id))})]});return s("section",{class:"gm-details","aria-label":"Node details",children:[s(be,{text:Q(t)}),s("dl",{children:[s("dt",{children:"kind"}),s("dd",{children:[xe[t.kind][1],t.type&&s("code",{class:"gm-chip",children:t.type})]}),o("inputs","gm-input",e.filter(a=>t.inputs.includes(a.id))),o("users","gm-user",e.filter(a=>a.inputs.includes(t.id))),r?.scope&&s(A,{children:[s("dt",{children:"scope"}),s("dd",{children:r.scope})]}),r?.names.map(([a,l])=>s(A,{children:[s("dt",{children:a}),s("dd",{children:s("code",{children:l.join(", ")})})]}))]}),t.place&&s("pre",{children:r?.syntax.join(`
`)??i??"Asking the kernel for its syntax\u2026"})]})}function hn(){let{compiled:t}=R().overview,e=se(t);return e?.kernels.length?s(ar,{program:e},t.indexOf(e)):s(ne,{children:s(F,{text:"Nothing here was compiled. Source gives the reasons, and `--compile always` compiles small loops too."})})}function ar({program:t}){let{overview:e,selection:n,select:r}=R(),{kernels:i}=t,o=b=>b.nodes.map(E=>ve(t,E)),a=b=>[...o(b).map(E=>E.place),...b.places].some(E=>Y(E,n.place)),[l,p]=$({position:0,under:null}),m=l.position===i.length-1,x=l.under===n||!m&&a(i[l.position])||!i.some(a)?l.position:i.findIndex(a),f=i[x],[c,u]=$(!1),g=We({ask:"machine",program:e.compiled.indexOf(t),kernel:x}),_=g.error??"asking LLVM\u2026",v=G(null);X(v,[".gm-related"],[n,x]);let h=q(()=>le(f.code),[f]),w=b=>{r(b),p({position:x,under:b})};return s(A,{children:[s("div",{class:"gm-bar",children:[s(ie,{among:e.compiled,program:t}),i.map(({title:b},E)=>s(B,{pressed:E===x,onClick:()=>p({position:E,under:n}),children:b},b)),s("span",{class:"gm-spacer"}),s("span",{class:"gm-group",children:[s(B,{pressed:!c,onClick:()=>u(!1),children:"Numba"}),s(B,{pressed:c,onClick:()=>u(!0),children:"Assembly"})]})]}),s("ul",{class:"gm-facts",children:[f.facts.map(b=>s(fn,{...b},b.topic)),s(fn,{...g.answer?.fact??{topic:"Vectors",text:_}})]}),s("div",{class:"gm-split",style:{"--lines":c?void 0:f.code.length+4},children:[s("div",{class:"gm-side",children:[s(ee,{program:t,related:o(f).map(b=>b.place)}),f.nodes.length>0&&s("section",{class:"gm-details gm-fused","aria-label":"Fused operations",children:o(f).map(b=>s("button",{type:"button",class:j("gm-chip",b.id===n.node&&"gm-selected"),title:Q(b),onClick:()=>w({place:b.place,node:b.id}),children:b.text.split("(")[0]},b.id))})]}),s("div",{ref:v,class:"gm-listing gm-main",role:"region","aria-label":"Generated code",tabIndex:0,children:c?s("pre",{children:g.answer?.assembly.join(`
`)??_}):h.map((b,E)=>{let S=f.places[E];return s("div",{class:j("gm-line",Y(S,n.place)&&"gm-related"),onClick:()=>S&&w({place:te(S[0],S[1])}),children:[s("span",{class:"gm-gutter",title:S?"The line that it came from":void 0,children:S&&!Y(S,f.places[E-1]??null)&&S[1]}),s(re,{tokens:b})]},E)})})]})]})}function fn({topic:t,holds:e,text:n}){return s("li",{"data-holds":String(e),children:[s("b",{children:[e===void 0?"\xB7":e?"\u2713":"\u2717"," ",t]}),s("span",{children:s(F,{text:n})})]})}var lr=0,_n=0;function Ze(t){if(++lr%10==0&&Date.now()-_n>=50){_n=Date.now(),setTimeout(t,0);return}let{port1:e,port2:n}=new MessageChannel;e.onmessage=()=>{e.close(),t()},n.postMessage(void 0)}var Te=class t{diff(e,n,r={}){let i;typeof r=="function"?(i=r,r={}):"callback"in r&&(i=r.callback);let o=this.castInput(e,r),a=this.castInput(n,r),l=this.removeEmpty(this.tokenize(o,r)),p=this.removeEmpty(this.tokenize(a,r));return this.diffWithOptionsObj(l,p,r,i)}diffWithOptionsObj(e,n,r,i){var o;let a=P=>{let C=[];for(let L=P;L;){let O=L.previousComponent;delete L.previousComponent,C.push(L),L=O}C.reverse(),c&&(C=this.expandDiscarded(C,c,r));let k=this.buildValues(C,n,e);if(k=this.postProcess(k,r),i){Ze(function(){i(k)});return}else return k},l=1,p=e.length+n.length;r.maxEditLength!=null&&(p=Math.min(p,r.maxEditLength));let m=(o=r.timeout)!==null&&o!==void 0?o:1/0,d=Date.now()+m,x=e.map(P=>this.normalizeToken(P,r)),f=n.map(P=>this.normalizeToken(P,r)),c=this.buildDiscardPlan(e,n,x,f,r),u=c?c.discard.oldSkNorm:x,g=c?c.discard.newSkNorm:f,_=g.length,v=u.length;if(c&&(p-=c.discard.discardedOld+c.discard.discardedNew),p<0){i&&Ze(function(){i(void 0)});return}let h={oldPos:-1,lastComponent:void 0},w=this.extractCommon(h,g,u,0,r);if(h.oldPos+1>=v&&w+1>=_)return a(h.lastComponent);let b=_+1,E=new Array(v+_+3);E[b]=h;let S=-1/0,T=1/0;h.oldPos+1>=v&&(T=-1),w+1>=_&&(S=1);let N=()=>{for(let P=Math.max(S,-l);P<=Math.min(T,l);P+=2){let C,k=E[b+P-1],L=E[b+P+1];k&&(E[b+P-1]=void 0);let O=L&&L.oldPos-P<_,I=k&&k.oldPos+1<v;if(!O&&!I){E[b+P]=void 0;continue}if(!I||O&&k.oldPos<L.oldPos?C=this.addToPath(L,!0,!1,0,r):C=this.addToPath(k,!1,!0,1,r),w=this.extractCommon(C,g,u,P,r),C.oldPos+1>=v&&w+1>=_)return a(C.lastComponent)||!0;E[b+P]=C,C.oldPos+1>=v&&(T=Math.min(T,P-1)),w+1>=_&&(S=Math.max(S,P+1))}l++};if(i)(function P(){Ze(function(){if(l>p||Date.now()>d)return i(void 0);N()||P()})})();else for(;l<=p&&Date.now()<=d;){let P=N();if(P)return P}}addToPath(e,n,r,i,o){let a=e.lastComponent;return a&&!o.oneChangePerToken&&a.added===n&&a.removed===r?{oldPos:e.oldPos+i,lastComponent:{count:a.count+1,added:n,removed:r,previousComponent:a.previousComponent}}:{oldPos:e.oldPos+i,lastComponent:{count:1,added:n,removed:r,previousComponent:a}}}extractCommon(e,n,r,i,o){let a=n.length,l=r.length,p=e.oldPos,m=p-i,d=0;for(;m+1<a&&p+1<l&&this.equals(r[p+1],n[m+1],o);)m++,p++,d++,o.oneChangePerToken&&(e.lastComponent={count:1,previousComponent:e.lastComponent,added:!1,removed:!1});return d&&!o.oneChangePerToken&&(e.lastComponent={count:d,previousComponent:e.lastComponent,added:!1,removed:!1}),e.oldPos=p,m}equals(e,n,r){return r.comparator?r.comparator(e,n):e===n}normalizeToken(e,n){return n.ignoreCase&&typeof e=="string"?e.toLowerCase():e}buildDiscardPlan(e,n,r,i,o){if(o.comparator||this.equals!==t.prototype.equals)return;let a=Math.min(r.length,i.length),l=0;for(;l<a&&r[l]===i[l];)l++;let p=new Set;for(let c=l;c<r.length;c++)p.add(r[c]);let m=new Set;for(let c=l;c<i.length;c++)m.add(i[c]);function d(c,u){let g=[],_=[];for(let v=l;v<c.length;v++)!Number.isNaN(c[v])&&u.has(c[v])&&(g.push(c[v]),_.push(v));return{skNorm:g,skToOrig:_}}let x=d(r,m),f=d(i,p);return{prefixLen:l,discard:{oldSkNorm:x.skNorm,newSkNorm:f.skNorm,oldSkToOrig:x.skToOrig,newSkToOrig:f.skToOrig,discardedOld:r.length-l-x.skNorm.length,discardedNew:i.length-l-f.skNorm.length}}}expandDiscarded(e,n,r){let{prefixLen:i,discard:o}=n,a=i+o.discardedOld+o.oldSkNorm.length,l=i+o.discardedNew+o.newSkNorm.length,p=[];function m(u,g,_){if(r.oneChangePerToken)for(let v=0;v<u;v++)p.push({added:g,removed:_,count:1});else u&&p.push({added:g,removed:_,count:u})}m(i,!1,!1);let d=0,x=0,f=i,c=i;for(let u of e)if(u.added)x+=u.count;else if(u.removed)d+=u.count;else{let g=0;for(let _=0;_<u.count;_++){let v=o.oldSkToOrig[d++],h=o.newSkToOrig[x++];(v!==f||h!==c)&&(m(g,!1,!1),g=0,m(v-f,!1,!0),m(h-c,!0,!1)),g++,f=v+1,c=h+1}m(g,!1,!1)}return m(a-f,!1,!0),m(l-c,!0,!1),p}removeEmpty(e){let n=[];for(let r=0;r<e.length;r++)e[r]&&n.push(e[r]);return n}castInput(e,n){return e}tokenize(e,n){return Array.from(e)}join(e){return e.join("")}postProcess(e,n){return e}get useLongestToken(){return!1}buildValues(e,n,r){let i=e.length,o=0,a=0,l=0;for(;o<i;o++){let p=e[o];if(p.removed)p.value=this.join(r.slice(l,l+p.count)),l+=p.count;else{if(!p.added&&this.useLongestToken){let m=n.slice(a,a+p.count);m=m.map(function(d,x){let f=r[l+x];return f.length>d.length?f:d}),p.value=this.join(m)}else p.value=this.join(n.slice(a,a+p.count));a+=p.count,p.added||(l+=p.count)}}return e}};var vt=class extends Te{tokenize(e){return e.slice()}join(e){return e}removeEmpty(e){return e}},vn=new vt;function xt(t,e,n){return vn.diff(t,e,n)}var xn=3;function bn(t,e,n=0){return e.flatMap(r=>{if("arms"in r)return r.arms.flatMap(a=>bn(t,a,n+1));let i=r.id,o=r.rows.map(a=>{let l=ve(t,a),p=Q(l);return{key:`${l.id} ${p}`,text:p,depth:n+1,card:i,row:l}});return r.title?[{key:i,text:`${r.title}:`,depth:n,card:i},...o]:o})}function cr(t,e){let n={before:0,after:0},r=i=>i.map(o=>o.key);return xt(r(t),r(e)).flatMap(({added:i,removed:o,count:a})=>{let l=o?t.slice(n.before,n.before+a):e.slice(n.after,n.after+a);return n.before+=i?0:a,n.after+=o?0:a,l.map(p=>({...p,sign:i?"+":o?"-":void 0}))})}function yn(){let{overview:t}=R(),e=[...t.parsed,...t.compiled],n=se(e);return n?s(pr,{programs:e,program:n},e.indexOf(n)):s(_e,{})}function pr({programs:t,program:e}){let{showsChecks:n}=R(),{stages:r}=e,i=q(()=>{let S=r.map(T=>bn(e,T.items));return S.map((T,N)=>N?cr(S[N-1],T):T)},[e]),o=S=>n||S.row?.kind!=="check"||!!S.sign,a=(S,T)=>i[S].filter(N=>N.sign===T).length,l=r.map((S,T)=>T).filter(S=>!S||a(S,"+")||a(S,"-")),[p,m]=$(l[1]??0),[d,x]=$(!1),[f,c]=$(!1),u=d?r.map((S,T)=>T):l,g=r.length-l.length,_=r[p],v=i[p].filter(o),h=S=>()=>m(u[H(u.indexOf(p)+S,0,u.length-1)]),w=K({ArrowLeft:h(-1),ArrowRight:h(1)}),b=new Map,E="";for(let S of f?v:[])E=S.sign==="-"&&E?E:S.card,b.has(E)||b.set(E,[]),S.row&&b.get(E)?.push({...S.row,sign:S.sign});return s(A,{children:[s("div",{class:"gm-bar",children:[s(ie,{among:t,program:e}),s(He,{}),s("span",{class:"gm-spacer"}),s("span",{class:"gm-group",children:[s(B,{pressed:!f,onClick:()=>c(!1),children:"Listing"}),s(B,{pressed:f,onClick:()=>c(!0),children:"Diagram"})]})]}),s("div",{class:"gm-bar gm-stages",onKeyDown:w,children:[u.map(S=>s(B,{pressed:S===p,onClick:()=>m(S),children:[r[S].name,a(S,"+")>0&&s("span",{class:"gm-added",children:["+",a(S,"+")]}),a(S,"-")>0&&s("span",{class:"gm-taken",children:["\u2212",a(S,"-")]})]},S)),g>0&&s("button",{type:"button",class:"gm-link","aria-expanded":d,onClick:()=>x(!d),children:d?`fold ${g} unchanged`:`${g} changed nothing`})]}),s("p",{class:"gm-caption",children:[s("span",{children:s(F,{text:_.purpose})}),s("span",{class:"gm-spacer"}),p>0&&s("span",{class:"gm-hint",children:ue(_.seconds)})]}),s("div",{class:"gm-split",children:[s("div",{class:"gm-side",children:s(ee,{program:e})}),f?s(ye,{title:`${e.title} after ${_.name}`,items:_.items,contentOf:({id:S})=>({rows:b.get(S)??[]}),shape:[n]}):s(dr,{lines:v},p)]})]})}function dr({lines:t}){let{selection:e,select:n}=R(),r=G(null),[i,o]=$(!t.some(x=>x.sign));X(r,[".gm-selected",".gm-related"],[e]);let a=t.some(({row:x})=>x&&x.id===e.node),l=({row:x})=>x&&(a?x.id===e.node&&"gm-selected":Y(x.place,e.place)&&"gm-related"),p=t.map((x,f)=>i||l(x)||t.slice(Math.max(0,f-xn),f+xn+1).some(c=>c.sign)),m=x=>x&&n({place:x.place,node:x.id}),d=x=>()=>{let f=[...new Map(t.flatMap(({row:c})=>c?[[c.id,c]]:[])).values()];m(f[H(f.findIndex(c=>c.id===e.node)+x,0,f.length-1)])};return s("div",{ref:r,class:"gm-listing gm-main",role:"listbox","aria-label":"Difference",tabIndex:0,onKeyDown:K({ArrowUp:d(-1),ArrowDown:d(1)}),children:t.map((x,f)=>{if(!p[f]){if(f&&!p[f-1])return null;let c=p.findIndex((u,g)=>g>f&&u);return s("button",{type:"button",class:"gm-divider",onClick:()=>o(!0),children:["\u22EF ",J((c<0?t.length:c)-f,"unchanged line")]},f)}return s("div",{class:j("gm-line",!x.row&&"gm-heading",l(x)),"data-sign":x.sign,onClick:()=>m(x.row),children:[s("span",{class:"gm-gutter",children:x.sign?.replace("-","\u2212")}),s("span",{style:{flex:`0 0 ${2*Math.min(x.depth,12)}ch`}}),s(be,{text:x.text}),s("span",{class:"gm-types",children:x.row?.type})]},f)})})}var mr=900;function wn(){let{parsed:t}=R().overview,e=se(t);return e?s(gr,{program:e},t.indexOf(e)):s(_e,{})}var Le=class{reached=new Set;matured=new Set;homes=new Map;given=new Map;replaced=new Map;constructor(e,n){for(let{kind:r,card:i,nodes:o}of e.slice(0,n+1))this.reached.add(i),r==="mature"&&this.matured.add(i),r==="phi"&&(this.homes.set(o[0][0],i),this.given.set(o[0][0],[])),r==="argument"&&this.given.get(o[0][0])?.push(o[1]),r==="remove"&&this.replaced.set(o[0][0],o[1])}resolved(e){let n=e;for(;this.replaced.has(n[0]);)n=this.replaced.get(n[0]);return n[1]}textOf({kind:e,card:n,label:r,nodes:[i]}){if(e==="write")return{name:"",text:`${r} \u2190 ${this.resolved(i)}`};let o=(this.given.get(i[0])??[]).map(l=>this.resolved(l)),a=o.length<2&&!(o.length&&this.matured.has(n)&&this.replaced.size);return{name:i[1],text:`\u03C6(${[...o,...a?["\u2026"]:[]].join(", ")})`}}};function ur(t){let e=new Le(t.filter(r=>r.kind!=="remove"),t.length),n=new Le(t,t.length);return r=>`${[e,n].map(o=>Object.values(o.textOf(r)).join(" = ")).sort((o,a)=>a.length-o.length)[0]} `}function gr({program:t}){let{overview:e,selection:n,select:r,choose:i}=R(),{events:o}=t,a=q(()=>[...new Map(o.filter(C=>C.variable).map(C=>[C.variable,C]))],[o]),[l,p]=$(""),[m,d]=$(!1),[x,f]=$(0),{steps:c,slots:u,room:g}=q(()=>{let C=o.map((I,Z)=>({event:I,k:Z})).filter(({event:I})=>!l||I.variable===l),k=new Map;for(let I of["phi","write"])for(let Z of C.filter(({event:M})=>M.kind===I))k.set(Z.event.card,[...k.get(Z.event.card)??[],Z]);let L=new Set(C.filter(({event:I})=>I.kind==="phi").map(({event:I})=>I.card)),O=I=>!l||I.variable===l||I.kind==="mature"&&L.has(I.card);return{steps:o.flatMap((I,Z)=>O(I)?Z:[]),slots:k,room:ur(o)}},[o,l]),_=Math.max(0,c.findLastIndex(C=>C<=x)),v=o[c[_]],h=C=>{let k=c[H(C,0,c.length-1)];f(k),i(t),r({place:o[k].place,node:o[k].nodes[0]?.[0]})};me(()=>{if(!n.place||n.place===v.place)return;let C=c.findIndex(L=>o[L].nodes[0]?.[0]===n.node),k=C>=0&&n.node!==void 0?C:c.findIndex(L=>Y(o[L].place,n.place));k>=0&&h(k)},[n]),me(()=>{_===c.length-1&&d(!1);let C=m?setTimeout(h,mr,_+1):void 0;return()=>clearTimeout(C)},[m,_,c]);let w=new Le(o,c[_]),b=w.homes.get(v.nodes[0]?.[0]),E=C=>({tag:w.matured.has(C.id)?"mature":w.reached.has(C.id)?"open":"",state:j(!w.reached.has(C.id)&&"gm-future",!w.matured.has(C.id)&&"gm-open",C.id===v.card&&"gm-active"),rows:(u.get(C.id)??[]).map(({event:k,k:L})=>{let[O]=k.nodes[0],I=k.kind==="phi",Z=k.variable===v.variable&&L<=c[_]&&v.nodes.some(([z])=>z===O),M=L===c[_]||Z&&v.kind!=="write"&&[v.card,b].includes(C.id);return{...w.textOf(k),id:O,type:"",kind:I?"phi":"value",inputs:[],place:k.place,room:g(k),state:j(L>c[_]&&"gm-future",I&&w.replaced.has(O)&&"gm-removed",M&&"gm-active")}})}),S=({from:C,to:k})=>(v.kind==="argument"?C===v.card&&k===b:v.kind==="mature"&&k===v.card)?"gm-lit":w.reached.has(C)&&w.reached.has(k)?"":"gm-future",T=()=>{_===c.length-1&&h(0),d(!m)},N={ArrowLeft:()=>h(_-1),ArrowRight:()=>h(_+1),Home:()=>h(0),End:()=>h(1/0)},P=({label:C,variable:k,place:L})=>C===k?k:`${C} (line ${L?.[1]})`;return s(A,{children:[s("div",{class:"gm-bar",children:[s(ie,{among:e.parsed,program:t}),s(ge,{label:"Variable",options:["all variables",...a.map(([,C])=>P(C))],chosen:a.findIndex(([C])=>C===l)+1,onChoose:C=>p(a[C-1]?.[0]??"")}),s("span",{class:"gm-group",onKeyDown:K(N),children:[s(B,{label:"Step back",onClick:N.ArrowLeft,children:"\u2039"}),s(B,{primary:!0,onClick:T,children:m?"Pause":"Play"}),s(B,{label:"Step forward",onClick:N.ArrowRight,children:"\u203A"})]}),s("input",{type:"range","aria-label":"Step",max:c.length-1,value:_,onInput:C=>h(+C.currentTarget.value)}),s("span",{class:"gm-counter",children:`${_+1} / ${c.length}`})]}),s("p",{class:"gm-caption","aria-live":"polite",children:[s("span",{class:"gm-badge","data-event":v.kind,children:v.kind}),s("span",{children:s(F,{text:v.reason})})]}),s("div",{class:"gm-split",onKeyDown:K({...N," ":T}),children:[s("div",{class:"gm-side",children:s(ee,{program:t})}),s(ye,{title:`phis of ${t.title}`,items:t.stages[0].items,contentOf:E,shape:[l],edgeState:S,isPassive:!0})]})]})}var kn="graphmode:write-back";function Sn(){let{overview:t,ask:e,selection:n,select:r}=R(),[i,o]=$(),[a,l]=$(),[p,m]=$(),[d,x]=$(!1),[f,c]=$(""),[u,g]=$(""),_=G(null);async function v(M,z){x(!0),l(void 0);try{z(await e(M))}catch(y){l({text:y.message,isError:!0})}x(!1)}let h=M=>v(M,z=>{o(z),m(void 0)}),w=M=>h({ask:"edit",record:M});me(()=>{h({ask:"tree"})},[]);let{cellText:b,sources:E,isTree:S}=t,T=E[0].first-(i?.isCell&&!S?0:1),N=M=>M.line>0&&n.place?.[0]===0&&n.place[1]===M.line+T,P=i?.nodes.find(M=>M.name===f)??(f?void 0:i?.nodes.find(N));if(X(_,[".gm-selected"],[P?.name]),!i)return s(ne,{children:s(F,{text:a?.text??"Asking the kernel for the symbol tree\u2026"})});let C=M=>{c(M.name),r({place:M.line?te(0,M.line+T):null})},k=M=>()=>C(i.nodes[H((P?i.nodes.indexOf(P):-1)+M,0,i.nodes.length-1)]),O=(b.match(/^\s*.*\n/)?.[0]??"")+(b.endsWith(`
`)?i.code:i.code.replace(/\r?\n$/,"")),I=async()=>{try{await navigator.clipboard.writeText(O),l({text:"Copied the edited code."})}catch{l({text:"The browser does not let this page copy; select the code instead.",isError:!0})}},Z=M=>{let z={expected:b,text:O},y=new CustomEvent(kn,{detail:z,bubbles:!0,composed:!0,cancelable:!0});M.target?.dispatchEvent(y)&&(z.refusal="Writing back needs the plug-in for JupyterLab or Notebook 7; use Copy."),z.refusal||(t.cellText=O),l({text:z.refusal??"The cell now has this code. Undo in the cell brings the old one back.",isError:!!z.refusal})};return s(A,{children:[s("div",{class:"gm-bar","aria-busy":d,children:[s(B,{disabled:!i.edits||d,onClick:()=>h({ask:"undo"}),children:"Undo"}),s("span",{class:"gm-hint",children:d?"waiting for the kernel\u2026":J(i.edits,"edit")}),s("span",{class:"gm-spacer"}),!i.isCell&&s("input",{type:"text","aria-label":"Arguments",placeholder:"arguments, as in a call",value:u,onInput:M=>g(M.currentTarget.value)}),s(B,{disabled:d,onClick:()=>v({ask:"compare",arguments:u},m),children:"Run and compare"}),s(B,{onClick:I,children:"Copy"}),b&&s(B,{primary:!0,disabled:d||O===b,onClick:Z,children:"Write to cell"})]}),i.offers.length>0&&s("div",{class:"gm-bar gm-offers",children:[s("span",{class:"gm-hint",children:"Offered"}),i.offers.map(M=>s("button",{type:"button",class:"gm-button",title:M.reason,disabled:d,onClick:()=>w(M.record),children:[M.name,M.change&&s("code",{children:M.change})]},M.name))]}),a&&s("p",{class:j("gm-caption",a.isError&&"gm-error"),role:a.isError?"alert":"status",children:[s("b",{children:a.isError?"\u2717":"\u2713"}),s("span",{children:s(F,{text:a.text})})]}),p&&s(_r,{...p}),s("div",{class:"gm-split gm-halves",style:{"--lines":Math.max(i.nodes.length+7,i.diff.length)},children:[s("div",{class:"gm-side",children:[s("div",{ref:_,class:"gm-listing gm-tree",role:"listbox","aria-label":"Symbol tree",tabIndex:0,onKeyDown:K({ArrowUp:k(-1),ArrowDown:k(1)}),children:i.nodes.map(M=>{let z=P?.inputs.includes(M.name)&&"input"||P?.users.includes(M.name)&&"user";return s("div",{role:"option","aria-selected":M===P,"data-node":M.name,class:j("gm-line",M===P&&"gm-selected"),onClick:()=>C(M),children:[s("span",{class:"gm-kind",children:M.kind}),s("span",{style:{flex:`0 0 ${2*M.depth}ch`}}),s(be,{text:M.code.split(`
`)[0]}),z&&s("span",{class:`gm-chip gm-${z}`,children:z})]},M.name)})}),P&&P.kind!=="Input"?s(fr,{node:P,edit:w,isBusy:d},P.name+P.code):s("p",{class:"gm-details gm-hint",children:"Select a statement to edit it."})]}),s(hr,{lines:i.diff,offset:T})]})]})}function fr({node:t,edit:e,isBusy:n}){let[r,i]=$(t.code),o=(a,l)=>s(B,{disabled:n,onClick:()=>e({node:t.name,...l}),children:a});return s("section",{class:"gm-details gm-editor","aria-label":"Node editor",children:[s("textarea",{"aria-label":"Code",spellcheck:!1,rows:H(r.split(`
`).length,1,5),value:r,onInput:a=>i(a.currentTarget.value)}),s("div",{class:"gm-bar",children:[o("Replace",{edit:"replace",source:r}),o("Insert before",{edit:"insert",side:"before",source:r}),o("Insert after",{edit:"insert",side:"after",source:r}),o("Erase",{edit:"erase"})]}),t.args.map(([a,l])=>s("label",{children:[s("span",{children:typeof a=="number"?`argument ${a}`:a}),s("input",{type:"text",title:"Enter applies the change",spellcheck:!1,defaultValue:l,onKeyDown:p=>p.key==="Enter"&&e({edit:"set_arg",node:t.name,key:a,value:p.currentTarget.value})})]},a))]})}function hr({lines:t,offset:e}){let n=G(null);X(n,["[data-sign]"],[t]);let r=le(t.map(([,,i])=>i));return s("div",{ref:n,class:"gm-listing gm-main",role:"region","aria-label":"Difference",tabIndex:0,children:t.map(([i,o],a)=>s("div",{class:"gm-line","data-sign":i.trim()||void 0,children:[s("span",{class:"gm-gutter",children:i===" "?o+e:i.replace("-","\u2212")}),s(re,{tokens:r[a]})]},a))})}function _r({seconds:[t,e],values:n}){let r=n.filter(([,a])=>a!=="same"),i=n.length-r.length,o={close:"\u2248",different:"\u2717"};return s("ul",{class:"gm-facts","aria-label":"Comparison",children:[s("li",{children:[s("b",{children:"Time"}),s("span",{children:`${ue(t)} before and ${ue(e)} after; one run of each, in plain Python`})]}),i>0&&s("li",{"data-holds":"true",children:[s("b",{children:"\u2713 Same"}),s("span",{children:r.length?J(i,"value"):`all ${J(i,"value")}`})]}),r.map(([a,l,p])=>s("li",{"data-holds":l==="different"?"false":void 0,children:[s("b",{children:`${o[l]??"\xB7"} ${l[0].toUpperCase()}${l.slice(1)}`}),s("span",{children:[s("code",{children:a})," ",p]})]},a))]})}var vr=1e-4;function xr(t){let e=t?.types.filter(([,,r])=>r)??[],n=([r,i],o)=>e[o+1]?.[1]===i?r:`${r}: ${i}`;return e.map(n).join(", ")}function Cn(){let{overview:t}=R(),e=Math.max(...t.lines.map(r=>r.seconds));return s(A,{children:[s(ee,{annotate:r=>s(A,{children:[s("span",{class:"gm-types",children:xr(r)}),s("span",{class:"gm-time",children:r&&r.seconds>=vr&&s("span",{style:{"--share":`${100*r.seconds/e}%`},children:ue(r.seconds)})}),s("span",{class:"gm-tier",children:r?.tier&&fe[r.tier][0]}),r?.reasons.map(i=>s("span",{class:"gm-reason",children:s(F,{text:i})},i))]})}),s(br,{})]})}function br(){let{overview:t,selection:e,show:n}=R(),{place:r}=e,i=ht(t),o=r&&i(r[0],r[1]),a=[...t.summary.filter(m=>!/^ *(native|Python|exit|and) /.test(m)),...t.remarks],l=Object.keys(fe).map(m=>[m,t.lines.filter(d=>d.tier===m).length]).filter(([,m])=>m),p=t.compiled.some(m=>Ce(m,r)||Y(m.place,r));return s("div",{class:"gm-footer",children:[s("div",{class:"gm-bar",children:r?s(A,{children:[s("span",{children:[s("b",{children:["Line ",r[1]]})," ",o?.tier?fe[o.tier][1]:""]}),o?.types.map(([m,d])=>s("code",{class:"gm-chip",children:[m,": ",d]},m)),s("span",{class:"gm-spacer"}),s(B,{onClick:()=>n("graph"),children:"Its graph"}),p&&s(B,{onClick:()=>n("kernels"),children:"Its generated code"})]}):s(A,{children:[l.map(([m,d])=>s("span",{class:"gm-key","data-tier":m,title:fe[m][1],children:[J(d,"line")," ",m==="slow"?"slow in Python":fe[m][0]]},m)),s("span",{class:"gm-spacer"}),s("span",{class:"gm-hint",children:"Select a line to follow it through the views."})]})}),a.map(m=>s("p",{class:"gm-remark",children:s(F,{text:m})},m))]})}function Pn(){let{sparse:t}=R().overview,[e,n]=$(0);return t?s(A,{children:[s("div",{class:"gm-matrices",children:t.variables.map(r=>s(wr,{matrix:r},r.name))}),t.sources.length>1&&s("div",{class:"gm-bar",children:s(ge,{label:"Code",options:t.sources.map(r=>r.name),chosen:e,onChoose:n})}),s(yr,{sparse:t,position:e},e)]}):s(ne,{children:s(F,{text:"This view is for `%%sparsify` cells."})})}function yr({sparse:t,position:e}){let{selection:n,select:r}=R(),{name:i,original:o,rewritten:a,first_line:l,origins:p}=t.sources[e],[m,d]=[o,a].map(b=>b.trimEnd().split(`
`)),[x,f]=[m,d].map(le),c=new Map(e?[]:t.variables.map(b=>[b.name,b.format])),[u,g]=$(0),_=e?u:n.place?.[0]===0?n.place[1]:0,v=b=>e?g(b):r({place:te(0,b)}),h=b=>()=>v(H(_+b,l,l+m.length-1)),w=G(null);return X(w,[".gm-selected"],[_]),s("div",{ref:w,class:"gm-listing gm-pairs",role:"listbox","aria-label":"Dense and sparse code",tabIndex:0,onKeyDown:K({ArrowUp:h(-1),ArrowDown:h(1)}),children:[s("div",{class:"gm-divider",children:[s("span",{children:"as written"}),s("span",{children:"as it ran"})]}),m.map((b,E)=>{let S=l+E,T=d.flatMap((k,L)=>p[L]===S?L:[]),N=T.length!==1||d[T[0]]!==b,P=t.events.filter(k=>k.source===i&&k.line===S),C=[...new Set(b.split("#")[0].match(/(?<![.\p{L}\d_])[\p{L}_][\p{L}\d_]*/gu))].filter(k=>c.has(k));return s("div",{role:"option","aria-selected":S===_,class:j("gm-line",S===_&&"gm-selected"),onClick:()=>v(S),children:[s("span",{class:"gm-gutter",children:S}),s("span",{class:"gm-half",children:[s(re,{tokens:x[E]}),C.map(k=>s("span",{class:"gm-chip gm-format","data-format":c.get(k),children:`${k}: ${c.get(k)}`},k))]}),s("span",{class:"gm-gutter",children:N&&"\u2192"}),s("span",{class:j("gm-half gm-made",N&&"gm-changed"),children:T.map(k=>s(re,{tokens:f[k]},k))}),P.map(k=>s("span",{class:"gm-reason","data-event":k.kind,children:[s("b",{children:k.kind==="densification"?"\u25B2 dense":k.kind})," ",s(F,{text:k.text}),k.bytes>0&&`, ${Ye(k.bytes)}`,k.count>1&&`, ${J(k.count,"time")}`]},k.text))]},E)})]})}function Ye(t){let e=H(Math.floor(Math.log10(t)/3),0,4);return`${+(t/1e3**e).toPrecision(3)} ${["B","kB","MB","GB","TB"][e]}`}function wr({matrix:t}){let{name:e,format:n,dtype:r,shape:i,stored:o,density:a,bytes:l,pattern:p}=t,m=Math.max(...(p??[]).flat());return s("figure",{class:"gm-matrix",children:[p?.length?s("svg",{viewBox:`0 0 ${p[0].length} ${p.length}`,role:"img","aria-label":`The pattern of ${e}`,children:[s("rect",{class:"gm-plot",width:p[0].length,height:p.length}),p.flatMap((d,x)=>d.map((f,c)=>f>0&&s("rect",{x:c,y:x,width:1,height:1,opacity:.3+.7*(f/m)},`${c} ${x}`)))]}):null,s("figcaption",{children:[s("span",{children:[s("b",{children:e})," ",s("span",{class:"gm-chip gm-format","data-format":n,children:n})]}),s("span",{children:`${i.map(d=>d.toLocaleString("en")).join(" \xD7 ")} ${r}`}),s("span",{children:`${o.toLocaleString("en")} stored, ${+(100*a).toPrecision(2)}%`}),s("span",{children:n==="dense"?Ye(l):`${Ye(l)}; dense ${Ye(t.dense_bytes)}`})]})]})}var $e={source:["Source","How each line ran",Cn],graph:["Graph","Blocks, nodes and edges",gn],phi:["Phi","How variables became a graph, step by step",wn],passes:["Passes","What each pass changed",yn],kernels:["Kernels","The generated code",hn],rewrite:["Rewrite","Edit the symbol tree",Sn],sparse:["Sparse","What %%sparsify changed",Pn]};function kr({view:t}){let[e]=Ht(),n=$e[t][2];return s("div",{class:`gm-panel gm-${t}-view`,role:"tabpanel","aria-label":$e[t][0],children:e?s(ne,{children:["This view failed, which is our bug: ",String(e)]}):s(n,{})})}function Sr({overview:t,first:e,ask:n}){let[r,i]=$(e),[o,a]=$({place:null}),[l,p]=$(),[m,d]=$(!1),f={overview:t,ask:n,...{selection:o,select:a,show:i,program:l,choose:p,showsChecks:m,setShowsChecks:d}},c=Object.keys($e).filter(g=>t.isTree?g==="rewrite":g!=="sparse"||t.sparse||e===g),u=g=>_=>{let v=(c.indexOf(r)+g+c.length)%c.length;i(c[v]),_.currentTarget.children[v].focus()};return s(ct.Provider,{value:f,children:[s("div",{class:"gm-tabs",role:"tablist",onKeyDown:K({ArrowLeft:u(-1),ArrowRight:u(1)}),children:c.map(g=>s("button",{type:"button",role:"tab",title:$e[g][1],"aria-selected":g===r,tabIndex:g===r?0:-1,onClick:()=>i(g),children:$e[g][0]},g))}),s(kr,{view:r},r)]})}function Cs(t,e,n,r){return t.className="gm-inspector tex2jax_ignore",t.dataset.lmSuppressShortcuts="true",st(s(A,{children:[s("style",{children:Ut}),s(Sr,{overview:e,first:n,ask:r})]}),t),()=>st(null,t)}export{Cs as mount};
