var D,Vt,Qn,de,ft,Ze,jt,Fe,Ht,vt,ht,Wt,Ae=Symbol.for("pv"),Ye={},Xe=[],er=/^m(i|n|o|s|text|space)$/,zt=Array.isArray,Kt=Xe.slice,_e=Object.assign;function he(t){t&&t.parentNode&&t.remove()}function Ue(t,e,n,r,s){var i={type:t,props:e,key:n,ref:r,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Ae,__v:s||++Vt,__i:-1,__u:0};return!s&&D.vnode&&D.vnode(i),i}function $(t){return t.children}function Ge(t,e){this.props=t,this.context=e,this.__g=0}function ve(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&ve(t.__,t.__i+1)}function _t(t){(8&t.__g||(t.__g|=8,de.push(t),Ze++))&&ft==D.debounceRendering||((ft=D.debounceRendering)||queueMicrotask)(Ft)}function Ft(){try{for(var t,e,n,r,s,i,l,a=1;de.length;)if(D.__k&&D.__k(),de.length>a&&de.sort(jt),t=de.shift(),a=de.length,t&&8&t.__g&&(s=t.__P)&&(r=(e=t.__v).__e,i=[],l=[],(n=_e({constructor:Ae},e)).__v=e.__v+1,D.vnode&&D.vnode(n),xt(s,n,e,t.__n,s.namespaceURI,32&e.__u?[r]:null,i,r||ve(e),32&e.__u,l),n.__v=e.__v,n.__.__k[n.__i]=n,Zt(i,n,l),e.__=e.__e=null,n.__e!=r))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(c){return c&&(n.__e=c.__e)})}finally{(Ze=de.length)&&(ft||queueMicrotask)(Ft)}}function Ut(t,e,n,r,s,i,l,a,c,m,d){var g,f,p,u,h,x,v,_=r.__k||Xe;for(zt(e)||(e=[e]),c=tr(n,e,_,c,x=e.length),g=0;g<x;g++)(p=n.__k[g])!=null&&(f=~p.__i&&_[p.__i]||Ye,p.__i=g,v=xt(t,p,f,s,i,l,a,c,m,d),u=p.__e,(f.ref!=p.ref||8&f.__u)&&(f.ref&&bt(f.ref,null,p,f),p.ref&&d.push(p.ref,p.__c||u,p)),h=h||u,!(4&p.__u)||p.__v&&c&&c==f.__e&&typeof p.type=="function"?typeof p.type=="function"&&v!==void 0?c=v:u&&(c=u.nextSibling):c=Gt(p,c,t,!f.__v),f.__&&(f.__=f.__e=null),p.__u&=-21);return n.__e=h,c}function tr(t,e,n,r,s){var i,l,a,c,m,d,g,f,p,u=n.length,h=u,x=0,v=0,_=t.__k=Array(s);for(i=0;i<s;i++)(l=e[i])!=null&&typeof l!="boolean"&&typeof l!="function"?(typeof l!="object"||l.constructor===String?l=_[i]=Ue(null,l):zt(l)?l=_[i]=Ue($,{children:l}):l.constructor===Ae&&l.__b?l=_[i]=Ue(l.type,l.props,l.key,l.ref,l.__v):_[i]=l,c=i+x,l.__=t,l.__b=t.__b+1,a=null,~(m=l.__i=nr(l,n,c,h))&&(h--,(a=n[m])&&(a.__u|=2)),a&&a.__v?(l.__u|=16,m==c-1?x--:m==c+1?x++:m!=c&&(m>c?x--:x++,v=1)):(~m||(s>u?x--:s<u&&x++),typeof l.type!="function"&&(l.__u|=4))):_[i]=null;if(v){for(d=[],g=[],i=0;i<s;i++)if((l=_[i])&&16&l.__u){for(x=0,f=d.length;x<f;)d[p=x+f>>1]<l.__i?x=p+1:f=p;d[x]=l.__i,g[i]=x+1}for(x=d.length;i--;)g[i]&&(g[i]==x?x--:_[i].__u|=4)}if(h)for(i=0;i<u;i++)!(a=n[i])||2&a.__u||(a.__e==r&&(r=ve(a)),yt(a,a));return r}function Gt(t,e,n,r){var s,i,l,a,c;if(typeof t.type=="function"){if(t.props.__P)return e;if(s=t.__k)for(i=0;i<s.length;i++)(l=s[i])&&(l.__=t,e=Gt(l,e,n,!1));return e}for(e&&!e.parentNode&&(e=ve(t))&&!e.parentNode&&(e=null),a=t.__e,c=e;c&&c.nodeType==8;)c=c.nextSibling;for(a!=c&&(!r&&n.moveBefore&&a.parentNode?n.moveBefore(a,e):n.insertBefore(a,e||null)),e=a;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function nr(t,e,n,r){var s,i=t.key,l=t.type,a=e[n],c=a&&!(2&a.__u);if(a===null&&i==null||c&&i==a.key&&l==a.type)return n;if(r>(c?1:0)){for(s=n-1;s>=0;s--)if((a=e[s])&&!(2&a.__u)&&i==a.key&&l==a.type)return s;for(s=n+1;s<e.length;s++)if((a=e[s])&&!(2&a.__u)&&i==a.key&&l==a.type)return s}return-1}function It(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function Ke(t,e,n,r,s){var i,l;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof r=="string"&&(t.style.cssText=r=""),r)for(e in r)n&&e in n||It(t.style,e);if(n)for(e in n)r&&n[e]===r[e]||It(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof r=="function"||(l=ht[e]||(ht[e]=rr(e)),(t.__a||(t.__a={}))[e]=vt,i=e!=(e=e.replace(Ht,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,l,i):t.removeEventListener(e,l,i));else{if(s=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function rr(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[Fe]==null)e[Fe]=vt++;else if(e[Fe]<this.__a[t])return;return n(D.event?D.event(e):e)}}}function xt(t,e,n,r,s,i,l,a,c,m){var d,g,f,p,u,h,x,v,_,b,S,k,L,C,R,E,A,P,y=e.type;if(e.constructor!==Ae)return null;128&n.__u&&(c=32&n.__u,d=n.__c.__z)&&(e.__u|=c,g=i=[],d.nodeType==8?a=qe(d,i):i.push(d),a=i[0]||a),(d=D.__b)&&d(e);e:if(typeof y=="function"){f=l.length;try{if(v=e.props,_=(d=y.prototype)&&d.render,b=(d=y.contextType)&&r[d.__c],S=d?b?b.props.value:d.__:r,(p=n.__c)?(e.__c=p,2&p.__g&&(p.__g|=1)):(_?e.__c=p=new y(v,S):(e.__c=p=new Ge(v,S),p.constructor=y,p.render=sr),b&&b.sub(p),p.state||(p.state={}),p.__n=r,p.__g|=8,p.__h=[],p.__k=[]),_&&(p.__s||(p.__s=p.state),y.getDerivedStateFromProps&&(p.__s==p.state&&(p.__s=_e({},p.__s)),_e(p.__s,y.getDerivedStateFromProps(v,p.__s)))),u=p.props,h=p.state,p.__v=e,n.__c){if(v!==u&&_&&!y.getDerivedStateFromProps&&p.componentWillReceiveProps&&p.componentWillReceiveProps(v,S),e.__v==n.__v&&!(8&p.__g)||!(4&p.__g)&&p.shouldComponentUpdate&&p.shouldComponentUpdate(v,p.__s,S)===!1){e.__v!=n.__v&&(p.props=v,p.state=p.__s,p.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(T){T&&(T.__=e)}),Xe.push.apply(p.__h,p.__k),p.__k=[],p.__h.length&&l.push(p),a=ve(n);break e}p.componentWillUpdate&&p.componentWillUpdate(v,p.__s,S),_&&p.componentDidUpdate&&p.__h.push(function(){p.componentDidUpdate(u,h,x)})}else _&&!y.getDerivedStateFromProps&&p.componentWillMount&&p.componentWillMount(),_&&p.componentDidMount&&p.__h.push(p.componentDidMount);p.context=S,p.props=v,p.__P=t,p.__g&=-5,k=D.__r,L=_?1:25;do p.__g&=-9,k&&k(e),d=p.render(p.props,p.state=p.__s,p.context);while(8&p.__g&&--L);_&&(Xe.push.apply(p.__h,p.__k),p.__k=[]),p.state=p.__s,p.getChildContext&&(r=_e({},r,p.getChildContext())),_&&n.__c&&p.getSnapshotBeforeUpdate&&(x=p.getSnapshotBeforeUpdate(u,h)),C=d&&d.type===$&&d.key==null?d.props.children:d,v.__P&&(d=a,s=(t=v.__P).namespaceURI,c=i=null,n.props&&n.props.__P!=t&&(n.__k.some(function(T){T&&yt(T,T)}),n.__k=null),a=n.__k&&ve(n,0)),a=Ut(t,C,e,n,r,s,i,l,a,c,m),v.__P&&(e.__e=null,a=d),e.__u&=-161,g&&g.some(he),p.__h.length&&l.push(p),1&p.__g&&(p.__g&=-4)}catch(T){if(l.length=f,e.__v=null,c||i)if(T&&T.then){if(e.__u|=128|c,i){for(~(A=i.indexOf(a||void 0))||(A=i.length);(P=i[A-1])&&P.nodeType==8;)A--;for(;A<i.length;A++)if(P=i[A])if(i[A]=null,R){if(P==E)break}else{if(P.nodeType!=8)break;P.data.startsWith("$s")&&(E=qe(R=P))}}if(!R){for(;a&&a.nodeType==8&&a.nextSibling;)a=a.nextSibling;R=a}(d=qe(R=e.__c.__z||(e.__c.__z=R)))?(e.__e=R,a=d):e.__e=a,a=a&&a.nextSibling}else i&&i.some(he);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(V){V&&(V.__=e)}),T&&T.then||qt(e),(d=n.__c)&&d.__v!=e&&((e.__c=d).__v=e),D.__e(T,e,n)}}else a=e.__e=or(n.__e,e,n,r,s,i,l,c,m,t);return(d=D.diffed)&&d(e),a}function qe(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function qt(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(qt))}function Zt(t,e,n){for(var r=0;r<n.length;)bt(n[r++],n[r++],n[r++]);D.__c&&D.__c(e,t),t.some(function(s){try{t=s.__h,s.__h=[],t.some(function(i){i.call(s)})}catch(i){D.__e(i,s.__v)}})}function or(t,e,n,r,s,i,l,a,c,m){var d,g,f,p,u,h,x,v,_=n.props||Ye,b=e.props,S=e.type;if(S=="svg"?s="http://www.w3.org/2000/svg":S=="math"?s="http://www.w3.org/1998/Math/MathML":s||(s="http://www.w3.org/1999/xhtml"),i){for(d=0;d<i.length;d++)if((u=i[d])&&(S?u.localName==S:u.nodeType==3)){t=u,i[d]=null;break}}if(!t){if(v=m.ownerDocument||document,!S)return v.createTextNode(b);t=v.createElementNS(s,S,b.is?b:m),a&&(D.__m&&D.__m(e,i),a=!1),i=null}if(S){if(m=S=="template"&&t.content||t,i=S=="textarea"&&b.defaultValue!=null?null:i&&Kt.call(m.childNodes),!a&&i)for(_={},d=0;d<t.attributes.length;d++)_[(u=t.attributes[d]).name]=u.value;for(d in _)u=_[d],d=="dangerouslySetInnerHTML"?f=u:d=="children"||d in b||d=="value"&&"defaultValue"in b||d=="checked"&&"defaultChecked"in b||Ke(t,d,null,u,s);for(d in b)u=b[d],d=="children"?p=u:d=="dangerouslySetInnerHTML"?g=u:d=="value"?h=u:d=="checked"?x=u:a&&typeof u!="function"||_[d]===u||Ke(t,d,u,_[d],s);g?(a||f&&(g.__html==f.__html||g.__html==t.innerHTML)||(t.innerHTML=g.__html),e.__k=[]):(f&&(t.textContent=""),(S=="foreignObject"||s=="http://www.w3.org/1998/Math/MathML"&&er.test(S))&&(s="http://www.w3.org/1999/xhtml"),Ut(m,p,e,n,r,s,i,l,i?i[0]:n.__k&&ve(n,0),a,c),i&&i.some(he)),a&&S!="textarea"||(d="value",S=="progress"&&h==null?t.removeAttribute(d):h==null||h===t[d]&&(S!="progress"||h)||Ke(t,d,h,_[d],s),d="checked",x!=null&&x!=t[d]&&Ke(t,d,x,_[d],s))}else _===b||a&&t.data==b||(t.data=b);return t}function bt(t,e,n,r){try{typeof t=="function"?e?e.__x=t(e)||1:r&&(r=r.__c||r.__e)&&(e=r.__x)&&(r.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(s){D.__e(s,n)}}function yt(t,e,n){var r,s,i,l;if(D.unmount&&D.unmount(t),!(r=t.ref)||r.current&&r.current!=t.__e||bt(r,null,e,t),r=t.__c){if(r.componentWillUnmount)try{r.componentWillUnmount()}catch(a){D.__e(a,e)}r.__P=r.__n=null}if(r=t.__k)for(l=0;l<r.length;l++)r[l]&&yt(r[l],e,typeof t.type!="function"||n&&!t.props.__P);n||((r=t.__c)&&(r=r.__z)&&(s=qe(r,i=[]))&&(r==t.__e&&i.some(he),he(s),he(r)),he(t.__e)),t.__e=t.__c=t.__=null}function sr(t,e,n){return this.constructor(t,n)}function wt(t,e){var n,r,s,i;D.__&&D.__(t,e),e.nodeType==9&&(e=e.documentElement),r=(n=t&&32&t.__u)?null:e.__k,e.__k=Ue($,{children:[t]}),s=[],i=[],xt(e,e.__k,r||Ye,Ye,e.namespaceURI,r?null:e.firstChild?Kt.call(e.childNodes):null,s,r?r.__e:e.firstChild,n,i),Zt(s,e.__k,i),e.__k.props.children=null}function Yt(t){function e(n){var r,s;return this.getChildContext||(r=new Set,(s={})[e.__c]=this,this.getChildContext=function(){return s},this.shouldComponentUpdate=function(i){this.props.value!=i.value&&r.forEach(function(l){l.__g|=4,_t(l)})},this.sub=function(i){r.add(i);var l=i.componentWillUnmount;i.componentWillUnmount=function(){r.delete(i),l&&l.call(i)}}),n.children}return e.__c="__cC"+Wt++,e.__=t,e.Provider=(e.Consumer=function(n,r){return n.children(r)}).contextType=e,e}D={__e:function(t,e,n,r){for(var s,i,l;e=e.__;)if((s=e.__c)&&(e=s.__v)&&!(1&s.__g)){s.__g|=4;try{if((l=(i=s.constructor)&&i.getDerivedStateFromError)&&s.setState(i.getDerivedStateFromError(t)),s.componentDidCatch&&(s.componentDidCatch(t,r||{}),l=1),l&&8&s.__g)return void(s.__g|=2)}catch(a){t=a}}throw Ze=0,t}},Vt=0,Qn=function(t){return t!=null&&t.constructor===Ae},Ge.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=_e({},this.state)),typeof t=="function"&&(t=t(_e({},n),this.props)),t&&(_e(n,t),this.__v&&(e&&this.__k.push(e),_t(this)))},Ge.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),_t(this))},Ge.prototype.render=$,de=[],Ze=0,jt=function(t,e){return t.__v.__b-e.__v.__b},Fe=Symbol(),Ht=/(PointerCapture)$|Capture$/i,vt=0,ht={},Wt=0;var on,Y,Xt,kt=Object.is,Je=0,sn=[],Qe=[],U=D,Jt=U.__r,Qt=U.diffed,en=U.__c,tn=U.unmount;function Ce(t){var e=on++;U.__h&&U.__h(Y,e,Je||t),Je=0;var n=Y.__H||(Y.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function W(t){return Je=1,ir(pn,t)}function ir(t,e,n){var r,s=Ce(2);return s.t=t,s.__c||(s.__=[n?n(e):pn(void 0,e),function(i){var l=(s.__N||s.__)[0],a=s.t(l,i);kt(l,a)||(s.__N=[a,s.__[1]],s.__c.setState({}))}],s.__c=Y,Y.__f||(Y.__f=!0,Y.shouldComponentUpdate=(r=Y.shouldComponentUpdate,function(i,l,a){var c=this.__H;if(!c)return!0;var m=!1,d=this.props!=i;if(c.__.some(function(f){f.__N&&(m=!0,kt(f.__[0],f.__N[0])||(d=!0))}),r){var g=r.call(this,i,l,a);return m?g||d:g}return!m||d}))),s.__}function Pe(t,e){var n=Ce(3);!U.__s&&Ct(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,Y.__H.__h.push(n))}function ee(t,e){var n=Ce(4);!U.__s&&Ct(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,Y.__h.push(n))}function G(t){return Je=5,q(function(){return{current:t}},[])}function q(t,e){var n=Ce(7);return Ct(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function an(t){var e=Y.context[t.__c],n=Ce(9);return n.c=t,e?(n.__==null&&(n.__=!0,e.sub(Y)),e.props.value):t.__}function ln(t){var e=Ce(10),n=W();return e.__=t,Y.componentDidCatch||(Y.componentDidCatch=function(r,s){e.__&&e.__(r,s),n[1](r)}),[n[0],function(){return n[1]()}]}function cn(t){for(var e,n=[],r=function(){try{Oe(e)}catch(s){t?U.__e(s,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw s},n.push(e))}};e=Qe.shift();)r();Qe=n}function ar(){var t;do for(cn(1);t=sn.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(Oe),e.__h.some(St),e.__h=[]}catch(n){e.__h=[],U.__e(n,t.__v)}}while(Qe.length)}U.__k=cn,U.__r=function(t){Jt&&Jt(t);var e=t.__c,n=e.__H;n&&(Y==e?e.__h=[]:(n.__h.some(Oe),n.__h.some(St)),n.__h=[],n.__.some(function(r){r.__N&&(r.__=r.__N),r.u=r.__N=void 0})),Y=e,on=0},U.diffed=function(t){Qt&&Qt(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&rn(sn.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),Y=null},U.__c=function(t,e){e.some(function(n){try{n.__h.some(Oe),n.__h=n.__h.filter(function(r){return!r.__||St(r)})}catch(r){n.__h=[function(){throw r}]}}),en&&en(t,e)},U.unmount=function(t){tn&&tn(t);var e,n,r=t.__c;r&&r.__H&&(r.__H.__.some(function(s){try{if(s.__P&&s.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}s.__P=n,rn(Qe.push(s))}else Oe(s)}catch(i){e=i}}),r.__H=void 0,e&&U.__e(e,r.__v))};var nn=typeof requestAnimationFrame=="function";function lr(t){var e=function(){clearTimeout(n),nn&&cancelAnimationFrame(r),setTimeout(t)},n=setTimeout(e,35),r=nn&&requestAnimationFrame(e)}function rn(t){t!=1&&Xt==U.requestAnimationFrame||((Xt=U.requestAnimationFrame)||lr)(ar)}function Oe(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function St(t){t.__c=t.__()}function Ct(t,e){return!t||t.length!=e.length||e.some(function(n,r){return!kt(n,t[r])})}function pn(t,e){return typeof e=="function"?e(t):e}var Pt=Yt(null),O=()=>an(Pt);function N(t,e){let{kept:n}=O(),[,r]=W({});n.has(t)||n.set(t,e);let s=i=>{Object.is(i,n.get(t))||(n.set(t,i),r({}))};return[n.get(t),s]}var Mt=1e9,se=(t,e)=>[t,e,0,e,Mt];function Q(t,e){return!!t&&!!e&&t[0]===e[0]&&t[1]===e[1]}function Re(t,e){return t.rows.some(n=>Q(n[6],e))}function me(t){let{program:e,selection:n}=O(),r=[...t].sort((l,a)=>a.events.length-l.events.length),s=e&&t.includes(e)?[e,...r]:r,i=l=>Re(l,n.place)||l===e&&l.events.some(a=>Q(a.place,n.place));return s.find(i)??s[0]}function et(t){let{ask:e}=O(),n=q(()=>new Map,[]),[,r]=W({}),s=JSON.stringify(t);return Pe(()=>{!t||n.has(s)||(n.set(s,{}),e(t).then(i=>n.set(s,{answer:i})).catch(i=>n.set(s,{error:i.message})).then(()=>r({})))},[s]),n.get(s)??{}}var cr=Symbol.for("pv"),pr=0;function o(t,e,n,r,s,i){e||(e={});var l,a,c=e;if("ref"in c&&typeof t!="function")for(a in c={},e)a=="ref"?l=e[a]:c[a]=e[a];var m={type:t,props:c,key:n,ref:l,__k:null,__:null,__b:0,__e:null,__c:null,constructor:cr,__v:--pr,__i:-1,__u:0};return(s||i)&&(m.__source=s,m.__self=i),D.vnode&&D.vnode(m),m}function H(...t){return t.filter(Boolean).join(" ")}var K=(t,e,n)=>Math.max(e,Math.min(n,t)),ne=(t,e)=>`${t.toLocaleString("en")} ${e}${t===1?"":"s"}`;function le(t){return t>=.1?`${t.toFixed(2)} s`:t>=.001?`${(t*1e3).toFixed(1)} ms`:`${Math.round(t*1e6)} \xB5s`}function F(t){return e=>{e.ctrlKey||e.metaKey||e.altKey||!t[e.key]||(e.preventDefault(),e.stopPropagation(),t[e.key](e))}}var dn=19;function te(t,e,n){ee(()=>{let r=t.current;if(!r)return;let s=()=>{let l=e.map(m=>r.querySelector(m)).find(Boolean);if(!l)return;let a=r.getBoundingClientRect(),c=l.getBoundingClientRect();if(c.top<a.top||c.bottom>a.bottom-16){let m=Math.max(12,(a.height-c.height)/2),d=r.scrollTop+c.top-a.top-m;r.scrollTop=Math.round(d/dn)*dn}c.width<a.width&&(c.left<a.left||c.right>a.right)&&(r.scrollLeft+=c.left-a.left-(a.width-c.width)/2)};s();let i=new ResizeObserver(s);return i.observe(r,{box:"border-box"}),()=>i.disconnect()},n)}function tt({share:t}){return o("span",{class:"gm-meter",style:{"--share":`${100*K(t,.01,1)}%`}})}function Z({text:t}){return o($,{children:t.split("`").map((e,n)=>n%2?o("code",{children:e},n):e)})}function ce({children:t}){return o("p",{class:"gm-empty",children:t})}function I({label:t,pressed:e,primary:n,...r}){let s=H("gm-button",n&&"gm-primary");return o("button",{type:"button",class:s,title:t,"aria-label":t,"aria-pressed":e,...r})}function xe({label:t,options:e,chosen:n,onChoose:r}){return o("select",{"aria-label":t,title:t,value:n,onChange:s=>r(+s.currentTarget.value),children:e.map((s,i)=>o("option",{value:i,children:s},i))})}function ue({among:t,program:e}){let{choose:n,selection:r,select:s}=O(),i=a=>{n(t[a]),Re(t[a],r.place)||s({place:null})},l=t.map(a=>a.isCompiled?`compiled ${a.title}`:a.title);return o(xe,{label:"Code",options:l,chosen:t.indexOf(e),onChoose:i})}function nt(){let{showsChecks:t,setShowsChecks:e}=O();return o("label",{title:"Guards, frame states and the tests that feed them",children:[o("input",{type:"checkbox",checked:t,onChange:()=>e(!t)}),"checks"]})}function Me(){let{remarks:t}=O().overview;return o(ce,{children:o(Z,{text:t.join("; ")||"There is no code here."})})}var mn=`.gm-diagram {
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
`;var un=`.gm-head {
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
@container (width < 520px) {
  .gm-source-view .gm-time {
    flex-basis: auto;
  }
  .gm-source-view .gm-tier {
    flex-basis: 44px;
  }
}
`;var gn=`.gm-listing {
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
  --hang: min((var(--indent) + 4) * 1ch, 15cqw);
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
.gm-line[data-unsure] {
  border-left-style: dotted;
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
`;var fn=`.gm-matrices {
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
`;var hn=`/* Every colour is mixed with the theme's text or background, so one sheet serves light and dark. */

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
  & [data-event="keep"],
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
`;function be(t,e){let[n,r,s,i,l,a,c]=t.rows[e];return{id:n,name:r,text:s,type:i,kind:l,inputs:a,place:c.length?c:null}}function oe({name:t,text:e}){return t&&e?`${t} = ${e}`:t||e}function ge(t){return t.flatMap(e=>"arms"in e?e.arms.flatMap(ge):e)}var Tt=28,[rt,_n,hr,_r,Et,vr,De]=[10,18,12,8,14,44,16];function bn(t,e){let n=wn(t,e),r=ot(n.width+2*De,n.height+2*De,n.spine+De);return Lt(r,n,De,De),r}function ot(t,e,n){return{width:t,height:e,spine:n,...{cards:[],frames:[],collapsed:[],edges:[]},entries:new Map,exits:[]}}function Lt(t,e,n,r){for(let s of[...e.cards,...e.frames,...e.collapsed])s.x+=n,s.y+=r;for(let s of[...e.edges,...e.exits])s.points=s.points.map(i=>[i[0]+n,i[1]+r]);t.cards.push(...e.cards),t.frames.push(...e.frames),t.collapsed.push(...e.collapsed),t.edges.push(...e.edges)}var Ne=t=>t.points[t.points.length-1],Be=(t,e)=>t.points.push([Ne(t)[0],e]),yn=(t,e)=>t.points.push([e,Ne(t)[1]]);function vn(t,e){let n=new Set(e.map(c=>c.id)),r=e.flatMap(c=>c.to.map(([m,d])=>({from:c.id,to:m,label:d}))),s=e.length===1?r:r.filter(({to:c})=>!n.has(c)),i=[...new Map(s.map(c=>[c.to,c])).values()],l=ot(t.width,t.height,t.width/2),a=Math.min(vr,t.width/2/i.length);return l.entries=new Map(e.map(c=>[c.id,l.spine])),l.exits=i.map((c,m)=>({...c,label:e.length===1?c.label:"",isBack:!1,points:[[l.spine+m*a,t.height]]})),l}function xr(t,e){if(!("arms"in t)){let r=e.card(t);return{...vn(r,[t]),cards:[{what:t,x:0,y:0,...r}]}}let n=e.collapsed(t);return n?{...vn(n,ge([t])),collapsed:[{what:t,x:0,y:0,...n}]}:br(t,e)}function br(t,e){let n=t.arms.filter(c=>c.length).map(c=>wn(c,e)),r=Tt+Math.max(...n.map(c=>c.height))+rt,s=ot(0,r,0),i={what:t,x:0,y:0,width:0,height:r};s.frames.push(i);let l=Math.max(rt,e.labelWidth(t)+rt-n[0].spine),a=n.map(c=>{Lt(s,c,l,Tt);for(let[d,g]of c.entries)s.entries.set(d,l+g);for(let d of c.exits)Be(d,r);s.exits.push(...c.exits);let m=l+c.spine;return l+=c.width+_n,m});return s.width=i.width=l-_n+rt,s.spine=(a[0]+a[a.length-1])/2,s}function xn(t,e,n){let r=[...e,0];for(let s of t.sort((i,l)=>i.last-i.first-(l.last-l.first))){let i=Math.max(...r.slice(s.first,Math.max(s.last,s.first+1)))+hr;for(let l=Math.max(0,s.first-1);l<=s.last;l++)r[l]=Math.max(r[l],i);s.x=n*i}return Math.max(...r)}function wn(t,e){let n=t.map(u=>xr(u,e)),r=n.length,s=new Map(n.flatMap((u,h)=>[...u.entries.keys()].map(x=>[x,h]))),i=new Map,l=new Map;n.forEach((u,h)=>{for(let{to:x}of u.exits){let v=s.get(x)??r;v<=h?l.set(x,{first:v,last:h+1,x:0}):v>h+1&&!i.has(x)&&i.set(x,{first:h+1,last:v,x:0})}});let a=xn([...l.values()],n.map(u=>u.spine),-1),c=xn([...i.values()],n.map(u=>u.width-u.spine),1),m=ot(a+c,0,a),d=u=>{let h=n[s.get(u)];return a-h.spine+h.entries.get(u)},g=[],f=[],p=0;for(let u=0;u<=r;u++){let h=f.filter(({to:_})=>s.get(_)===u);f=f.filter(({to:_})=>s.get(_)!==u);let x=[],v=[];for(let _ of n[u-1]?.exits??[]){let b=s.get(_.to)??r,S=b<u?l.get(_.to):b>u||u===r?i.get(_.to):null;(b<u?v:b===u&&u<r?h:f).push(_),S&&x.push([_,a+S.x])}x.push(...h.map(_=>[_,d(_.to)])),p=yr(x,p),u>0&&u<r&&(p=Math.max(p+Et,g[u-1]+n[u-1].height+2*Et));for(let _ of v){let b=s.get(_.to),S=!("arms"in t[b]);_.isBack=!0,Be(_,g[b]+(S?11:-6)),yn(_,S?a-n[b].spine:d(_.to))}for(let _ of h)Be(_,p+(n[u].frames.length?Tt:0));m.edges.push(...h,...v),u<r&&(g.push(p),Lt(m,n[u],a-n[u].spine,p),p+=n[u].height)}m.height=p,m.exits=f;for(let u of f)Be(u,p);for(let u of n[0]?.entries.keys()??[])m.entries.set(u,d(u));return m}function yr(t,e){let n=t.filter(([l,a])=>Math.abs(Ne(l)[0]-a)>.5),r=([l,a])=>Ne(l)[0]*Math.sign(Ne(l)[0]-a),s=new Map,i=e;for(let[l,a]of n.sort((c,m)=>r(c)-r(m)))s.has(l.to)||(i+=s.size?_r:Et+2,s.set(l.to,i)),Be(l,s.get(l.to)),yn(l,a);return i}function st(t,e){let n=t.filter((i,l)=>{let[a,c]=[t[l-1],t[l+1]];return!a||!c?!0:!(a[0]===i[0]&&a[1]===i[1])&&!(a[0]===i[0]&&i[0]===c[0]&&i[1]!==c[1])}),r=(i,l)=>{let a=Math.hypot(l[0]-i[0],l[1]-i[1])||1,c=Math.min(e/a,.5);return[i[0]+(l[0]-i[0])*c,i[1]+(l[1]-i[1])*c]};return n.map((i,l)=>l===0?`M${i}`:l===n.length-1?`L${i}`:`L${r(i,n[l-1])}Q${i} ${r(i,n[l+1])}`).join("")}var At=12,[$t,it,Sn,wr,kn,kr]=[22,18,5,6,52,.875],Te={phi:["M0 -4.2L4.2 0 0 4.2-4.2 0Z","phi or parameter"],value:["M-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0","value"],array:["M-3.4-3.4h6.8v6.8h-6.8Z","new array"],call:["M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0","call"],store:["M-4-3.2h8L0 4Z","store"],flow:["M-3-4L4 0-3 4Z","control"],check:["M-3.5 0l2.5 3 4.5-6","check"],python:["M-3-3L3 3M3-3L-3 3","left to Python"]};function Cn(t){return t.length>kn?`${t.slice(0,kn-1)}\u2026`:t}function Pn(t){let e=new Map,n=new Map;t.forEach((i,l)=>{if(i.sign!=="-"){for(let a of i.kind==="phi"?[]:i.inputs)n.get(e.get(a)??-1)?.push(l);e.set(i.id,l),n.set(l,[])}});let r=[],s=[];for(let[i,l]of n){l.includes(i+1)&&s.push({from:i,users:[i+1],lane:0});let a=l.filter(d=>d>i+1);if(!a.length)continue;let c=r.findIndex(d=>d<=i),m=c<0?r.length:c;m>=wr||(r[m]=a[a.length-1],s.push({from:i,users:a,lane:m+1}))}return s}var Mn=t=>13+Sn*Math.max(0,...t.map(e=>e.lane)),Tn=t=>t.some(e=>e.sign),En=t=>t.place?`line ${t.place[1]}`:"";function Ln(t,e,n){let{rows:r}=e,s=Mn(Pn(r))+20+(Tn(r)?10:0),i=r.map(c=>{let m=c.type?n(c.type)*kr+14:0;return s+n(Cn(c.room??oe(c)))+m}),l=n(t.title)+n(e.tag===void 0?En(t):"mature")+26,a=(t.title?$t:0)+r.length*it+(r.length?6:0);return{width:2*Math.ceil(Math.max(l,...i)/2),height:Math.max(a,10)}}function $n({placed:t,content:e,stateOf:n,onPick:r}){let{what:s,x:i,y:l,width:a,height:c}=t,{rows:m}=e,d=Pn(m),g=Mn(d),f=h=>(s.title?$t:0)+3+it*(h+.5),p=g+10+(Tn(m)?10:0),u=({from:h,lane:x},v)=>{let _=x?g-3-Sn*x:g;return[h,h,v,v].map((b,S)=>[S%3?_:g,f(b)])};return o("g",{class:H("gm-card",e.state),"data-card":s.id,transform:`translate(${i} ${l})`,children:[o("rect",{class:"gm-card-box",width:a,height:c,rx:6}),s.title&&o($,{children:[m.length>0&&o("path",{class:"gm-card-rule",d:`M0 ${$t}H${a}`}),o("text",{class:"gm-card-title",x:9,y:15,children:s.title}),o("text",{class:"gm-card-tag",x:a-8,y:15,children:e.tag??En(s)})]}),o("path",{class:"gm-wire",d:d.flatMap(h=>h.users.map(x=>st(u(h,x),4))).join("")}),m.map((h,x)=>{let v=Cn(oe(h)),_=v.slice(0,h.name.length);return o("g",{class:H("gm-node",h.state,n(h)),"data-kind":h.kind,"data-sign":h.sign,transform:`translate(0 ${f(x)})`,onClick:()=>r(h),children:[o("title",{children:`${oe(h)}${h.type&&`
${h.type}`}`}),o("rect",{x:2,y:-it/2,width:a-4,height:it,rx:3}),o("path",{class:"gm-symbol",transform:`translate(${g} 0)`,d:Te[h.kind][0]}),h.sign&&o("text",{class:"gm-node-sign",x:g+8,y:4,children:h.sign==="+"?"+":"\u2212"}),o("text",{class:"gm-node-text",x:p,y:4,children:[o("tspan",{class:"gm-node-name",children:_}),v.slice(_.length)]}),h.type&&o("text",{class:"gm-node-type",x:a-8,y:4,children:h.type})]},x)})]})}var Sr=0,An=0;function at(t){if(++Sr%10==0&&Date.now()-An>=50){An=Date.now(),setTimeout(t,0);return}let{port1:e,port2:n}=new MessageChannel;e.onmessage=()=>{e.close(),t()},n.postMessage(void 0)}var Ie=class t{diff(e,n,r={}){let s;typeof r=="function"?(s=r,r={}):"callback"in r&&(s=r.callback);let i=this.castInput(e,r),l=this.castInput(n,r),a=this.removeEmpty(this.tokenize(i,r)),c=this.removeEmpty(this.tokenize(l,r));return this.diffWithOptionsObj(a,c,r,s)}diffWithOptionsObj(e,n,r,s){var i;let l=E=>{let A=[];for(let y=E;y;){let T=y.previousComponent;delete y.previousComponent,A.push(y),y=T}A.reverse(),p&&(A=this.expandDiscarded(A,p,r));let P=this.buildValues(A,n,e);if(P=this.postProcess(P,r),s){at(function(){s(P)});return}else return P},a=1,c=e.length+n.length;r.maxEditLength!=null&&(c=Math.min(c,r.maxEditLength));let m=(i=r.timeout)!==null&&i!==void 0?i:1/0,d=Date.now()+m,g=e.map(E=>this.normalizeToken(E,r)),f=n.map(E=>this.normalizeToken(E,r)),p=this.buildDiscardPlan(e,n,g,f,r),u=p?p.discard.oldSkNorm:g,h=p?p.discard.newSkNorm:f,x=h.length,v=u.length;if(p&&(c-=p.discard.discardedOld+p.discard.discardedNew),c<0){s&&at(function(){s(void 0)});return}let _={oldPos:-1,lastComponent:void 0},b=this.extractCommon(_,h,u,0,r);if(_.oldPos+1>=v&&b+1>=x)return l(_.lastComponent);let S=x+1,k=new Array(v+x+3);k[S]=_;let L=-1/0,C=1/0;_.oldPos+1>=v&&(C=-1),b+1>=x&&(L=1);let R=()=>{for(let E=Math.max(L,-a);E<=Math.min(C,a);E+=2){let A,P=k[S+E-1],y=k[S+E+1];P&&(k[S+E-1]=void 0);let T=y&&y.oldPos-E<x,V=P&&P.oldPos+1<v;if(!T&&!V){k[S+E]=void 0;continue}if(!V||T&&P.oldPos<y.oldPos?A=this.addToPath(y,!0,!1,0,r):A=this.addToPath(P,!1,!0,1,r),b=this.extractCommon(A,h,u,E,r),A.oldPos+1>=v&&b+1>=x)return l(A.lastComponent)||!0;k[S+E]=A,A.oldPos+1>=v&&(C=Math.min(C,E-1)),b+1>=x&&(L=Math.max(L,E+1))}a++};if(s)(function E(){at(function(){if(a>c||Date.now()>d)return s(void 0);R()||E()})})();else for(;a<=c&&Date.now()<=d;){let E=R();if(E)return E}}addToPath(e,n,r,s,i){let l=e.lastComponent;return l&&!i.oneChangePerToken&&l.added===n&&l.removed===r?{oldPos:e.oldPos+s,lastComponent:{count:l.count+1,added:n,removed:r,previousComponent:l.previousComponent}}:{oldPos:e.oldPos+s,lastComponent:{count:1,added:n,removed:r,previousComponent:l}}}extractCommon(e,n,r,s,i){let l=n.length,a=r.length,c=e.oldPos,m=c-s,d=0;for(;m+1<l&&c+1<a&&this.equals(r[c+1],n[m+1],i);)m++,c++,d++,i.oneChangePerToken&&(e.lastComponent={count:1,previousComponent:e.lastComponent,added:!1,removed:!1});return d&&!i.oneChangePerToken&&(e.lastComponent={count:d,previousComponent:e.lastComponent,added:!1,removed:!1}),e.oldPos=c,m}equals(e,n,r){return r.comparator?r.comparator(e,n):e===n}normalizeToken(e,n){return n.ignoreCase&&typeof e=="string"?e.toLowerCase():e}buildDiscardPlan(e,n,r,s,i){if(i.comparator||this.equals!==t.prototype.equals)return;let l=Math.min(r.length,s.length),a=0;for(;a<l&&r[a]===s[a];)a++;let c=new Set;for(let p=a;p<r.length;p++)c.add(r[p]);let m=new Set;for(let p=a;p<s.length;p++)m.add(s[p]);function d(p,u){let h=[],x=[];for(let v=a;v<p.length;v++)!Number.isNaN(p[v])&&u.has(p[v])&&(h.push(p[v]),x.push(v));return{skNorm:h,skToOrig:x}}let g=d(r,m),f=d(s,c);return{prefixLen:a,discard:{oldSkNorm:g.skNorm,newSkNorm:f.skNorm,oldSkToOrig:g.skToOrig,newSkToOrig:f.skToOrig,discardedOld:r.length-a-g.skNorm.length,discardedNew:s.length-a-f.skNorm.length}}}expandDiscarded(e,n,r){let{prefixLen:s,discard:i}=n,l=s+i.discardedOld+i.oldSkNorm.length,a=s+i.discardedNew+i.newSkNorm.length,c=[];function m(u,h,x){if(r.oneChangePerToken)for(let v=0;v<u;v++)c.push({added:h,removed:x,count:1});else u&&c.push({added:h,removed:x,count:u})}m(s,!1,!1);let d=0,g=0,f=s,p=s;for(let u of e)if(u.added)g+=u.count;else if(u.removed)d+=u.count;else{let h=0;for(let x=0;x<u.count;x++){let v=i.oldSkToOrig[d++],_=i.newSkToOrig[g++];(v!==f||_!==p)&&(m(h,!1,!1),h=0,m(v-f,!1,!0),m(_-p,!0,!1)),h++,f=v+1,p=_+1}m(h,!1,!1)}return m(l-f,!1,!0),m(a-p,!0,!1),c}removeEmpty(e){let n=[];for(let r=0;r<e.length;r++)e[r]&&n.push(e[r]);return n}castInput(e,n){return e}tokenize(e,n){return Array.from(e)}join(e){return e.join("")}postProcess(e,n){return e}get useLongestToken(){return!1}buildValues(e,n,r){let s=e.length,i=0,l=0,a=0;for(;i<s;i++){let c=e[i];if(c.removed)c.value=this.join(r.slice(a,a+c.count)),a+=c.count;else{if(!c.added&&this.useLongestToken){let m=n.slice(l,l+c.count);m=m.map(function(d,g){let f=r[a+g];return f.length>d.length?f:d}),c.value=this.join(m)}else c.value=this.join(n.slice(l,l+c.count));l+=c.count,c.added||(a+=c.count)}}return e}};var Ot=class extends Ie{tokenize(e){return e.slice()}join(e){return e}removeEmpty(e){return e}},On=new Ot;function Ve(t,e,n){return On.diff(t,e,n)}var Cr="and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield True False None",Pr=new RegExp(["(?<comment>#.*|^%%.*)",String.raw`(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`,String.raw`(?<keyword>(?:${Cr.replaceAll(" ","|")})(?![\p{L}\d_]))`,String.raw`(?<quiet>_sparse\.(?:lazy\.)?)`,String.raw`(?<number>\d[\d_.]*(?:e[-+]?\d+)?j?)`,String.raw`[\p{L}_][\p{L}\d_]*|[^]`].join("|"),"gu");function fe(t){let e=[[]];for(let n of t.join(`
`).matchAll(Pr)){let r=Object.entries(n.groups??{}).find(([,s])=>s)?.[0]??"";n[0].split(`
`).forEach((s,i)=>{i&&e.push([]);let l=e[e.length-1],a=l[l.length-1];a?.[1]===r?a[0]+=s:l.push([s,r])})}return e}function pe({tokens:t,marks:e=[]}){let n=(s,i)=>{let l=0;return t.map(([a,c],m)=>{let d=a.slice(Math.max(0,s-l),Math.max(0,i-l));return l+=a.length,c&&d?o("span",{class:`gm-${c}`,children:d},m):d})},r=(t[0]?.[0].match(/^\s*/)?.[0]??"").replaceAll("	","    ").length;return o("span",{class:"gm-code",style:{"--indent":Math.min(r,24)},children:[e.map(([s,i,l],a)=>o($,{children:[n(e[a-1]?.[1]??0,s),o("mark",{"data-label":l,children:n(s,i)})]})),n(e.at(-1)?.[1]??0,1/0)]})}function lt(t,e){if(e===void 0)return[];let n=i=>i.match(/[\p{L}\d_]+|\s+|./gu)??[],r=[],s=0;for(let{added:i,removed:l,value:a}of Ve(n(e),n(t))){if(l)continue;let c=s+a.join("").length;i&&r.push([s,c]),s=c}return r.reduce((i,[l,a])=>i+a-l,0)<.75*s?r:[]}var Ee=({text:t,marks:e})=>o(pe,{tokens:fe([t])[0],marks:e});function Mr(t,e,n,r){if(!r||r[0]!==e||r[4]===Mt)return[];if(n<r[1]||n>r[3])return[];if(r[3]-r[1]>1&&n>r[1])return[];let s=new TextEncoder().encode(t),i=c=>new TextDecoder().decode(s.slice(0,c)).length,l=n===r[1]?i(r[2]):Math.max(0,t.search(/\S/)),a=n===r[3]?i(r[4]):t.length;return a>l?[[l,a]]:[]}var ct=t=>`${t[0]}:${t[1]}`,ye={native:["native","runs as machine code"],library:["library","calls NumPy or another installed package"],python:["Python","runs in Python"],slow:["Python","stays in Python, and may matter"],exit:["exit","is where native code handed over to Python"]};function Rt(t){return t?.tier?`${ye[t.tier][1]}${t.isSure?"":" if it is reached"}`:""}function pt(t){return q(()=>{let e=new Map(t.lines.map(n=>[`${n.source}:${n.line}`,n]));return(n,r)=>e.get(`${n}:${r}`)},[t])}function ie({program:t,bands:e,annotate:n}){let{overview:r,selection:s,select:i}=O(),{place:l}=s,a=G(null),c=pt(r),m=q(()=>r.sources.map(p=>fe(p.lines)),[r]),d=`[data-line="${t?.place?.slice(0,2).join(":")}"]`;te(a,[".gm-selected","[data-band]",d],[l,t,e]);let g=p=>()=>{let u=r.sources.flatMap((_,b)=>_.lines.map((S,k)=>[b,_.first+k])),h=u.findIndex(([_,b])=>_===l?.[0]&&b===l[1]),[x,v]=u[K(h+p,0,u.length-1)];i({place:se(x,v)})},f=F({ArrowUp:g(-1),ArrowDown:g(1),Escape:()=>i({place:null})});return o("div",{ref:a,class:"gm-listing gm-source",role:"listbox","aria-label":"Source",tabIndex:0,onKeyDown:f,children:r.sources.map((p,u)=>o($,{children:[u>0&&o("div",{class:"gm-divider",children:[p.title,", from another cell or file"]}),p.lines.map((h,x)=>{let v=p.first+x,_=`${u}:${v}`,b=c(u,v),S=l?.[0]===u&&l[1]===v;return o("div",{role:"option","aria-selected":S,"data-line":_,"data-tier":b?.tier,"data-unsure":b?.isSure===!1||void 0,title:Rt(b)||void 0,"data-band":e?.get(_),class:H("gm-line",S&&"gm-selected"),onClick:()=>i({place:se(u,v)}),children:[o("span",{class:"gm-gutter",children:v}),o(pe,{tokens:m[u][x],marks:Mr(h,u,v,l)}),n?.(b)]},_)})]}))})}var Tr="fill stroke stroke-width stroke-dasharray opacity font-family font-size font-weight text-anchor text-decoration".split(" ");function Rn(t){return t.replace(/color\(srgb ([^)]*)\)/,(e,n)=>{let[r,s,i,l=1]=n.split(/[ /]+/).map(Number);return`rgba(${[r,s,i].map(a=>Math.round(a*255))},${l})`})}function Dn(t,e){let n=t.cloneNode(!0),r=n.querySelectorAll("*");t.querySelectorAll("*").forEach((l,a)=>{let c=getComputedStyle(l);for(let m of Tr)r[a].setAttribute(m,Rn(c.getPropertyValue(m)));r[a].removeAttribute("class")}),n.setAttribute("width",`${t.viewBox.baseVal.width}`),n.setAttribute("height",`${t.viewBox.baseVal.height}`),n.style.background=Rn(getComputedStyle(t.parentElement).backgroundColor);let s=new Blob([new XMLSerializer().serializeToString(n)],{type:"image/svg+xml"}),i=Object.assign(document.createElement("a"),{href:URL.createObjectURL(s),download:`${e.replace(/\W+/g,"-")}.svg`});i.click(),setTimeout(URL.revokeObjectURL,6e4,i.href)}var Dt=t=>t.map(({x:e,y:n,width:r,height:s})=>`M${e} ${n}h${r}v${s}h${-r}z`).join("");function Nn({pane:t,layout:e,zoom:n,isLit:r}){let s=G(null),i=()=>t.current;ee(()=>{let m=i(),d=()=>{let f={x:m.scrollLeft/n,y:m.scrollTop/n,width:Math.min(e.width,m.clientWidth/n),height:Math.min(e.height,m.clientHeight/n)};for(let[p,u]of Object.entries(f))s.current?.setAttribute(p,`${u}`)};if(!n)return;let g=new ResizeObserver(d);return g.observe(m),m.addEventListener("scroll",d),()=>{g.disconnect(),m.removeEventListener("scroll",d)}},[e,n]);let l=m=>{if(m.buttons!==1)return;let{left:d,top:g,width:f,height:p}=m.currentTarget.getBoundingClientRect(),{scrollWidth:u,scrollHeight:h,clientWidth:x,clientHeight:v}=i();i().scrollTo((m.clientX-d)/f*u-x/2,(m.clientY-g)/p*h-v/2)},[a,c]=q(()=>[Dt(e.frames),Dt([...e.cards,...e.collapsed])],[e]);return o("svg",{class:"gm-minimap",role:"img","aria-label":"Map of the diagram",viewBox:`0 0 ${e.width} ${e.height}`,preserveAspectRatio:"none",style:{maxHeight:`${e.height/6}px`},onPointerDown:l,onPointerMove:l,children:[o("path",{class:"gm-map-regions",d:a}),o("path",{class:"gm-map-cards",d:c}),o("path",{class:"gm-map-lit",d:Dt(e.cards.filter(({what:m})=>r(m)))}),o("rect",{ref:s})]})}var In='ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',[Er,Lr,$r,Bn]=[.05,.85,3,1.2],[Ar,Nt]=[400,600],Vn=document.createElement("canvas").getContext("2d");Vn.font=`${At}px ${In}`;var Bt=t=>Vn.measureText(t).width;function dt({kind:t,place:e}){return e?`${t} ${e[1]}${e[3]>e[1]?`\u2013${e[3]}`:""}`:t}function Le(t){let{id:e,title:n,items:r,contentOf:s,shape:i,isMarked:l,edgeState:a,isPassive:c}=t,{selection:m,select:d}=O(),g=G(null),[f,p]=N(`${e} collapsed`,new Set),u=new Map(ge(r).map(w=>[w.id,s(w)])),h=w=>u.get(w.id),x=w=>ge(w).flatMap(j=>h(j).rows),v=w=>`\u25B8 ${dt(w)}: ${ne(x([w]).length,"node")}`,_=q(()=>bn(r,{card:w=>Ln(w,h(w),Bt),collapsed:w=>f.has(w.id)?{width:Bt(v(w))+24,height:28}:null,labelWidth:w=>Bt(`\u25BE ${dt(w)}`)+8}),[r,f,...i]),{zoom:b,zoomBy:S,fit:k,remember:L,gestures:C}=Dr(g,_,r,e),[R,E]=N(`${e} revealed`,null);ee(()=>{let w=re=>re.flatMap(Se=>"arms"in Se&&x([Se]).some(Jn=>Jn.id===m.node)?[Se.id,...Se.arms.flatMap(w)]:[]),j=c||R===m?[]:w(r).filter(re=>f.has(re));j.length&&p(new Set([...f].filter(re=>!j.includes(re)))),E(m)},[m]),te(g,[".gm-active.gm-node",".gm-active",".gm-selected",".gm-related","[data-sign]"],[m,R,_.cards.length&&r,b===0]);let P=x(r).filter(w=>w.sign!=="-"),y=P.find(w=>w.id===m.node),T=w=>{if(c)return"";let j=w.id===m.node&&"gm-selected"||y?.inputs.includes(w.id)&&"gm-input"||y&&w.inputs.includes(y.id)&&"gm-user"||!y&&Q(w.place,m.place)&&"gm-related";return H(j,l?.(w)&&"gm-found")},V=w=>w&&d({place:w.place,node:w.id}),X=w=>()=>{let j=y?P.indexOf(y)+w:P.findIndex(re=>T(re));V(P[K(j,0,P.length-1)])},B=w=>{let j=new Set(f);j.delete(w.id)||j.add(w.id),p(j)},J={ArrowUp:X(-1),ArrowDown:X(1),ArrowLeft:()=>V(P.find(w=>w.id===y?.inputs[0])),ArrowRight:()=>V(P.find(w=>y&&w.inputs.includes(y.id))),Escape:()=>d({place:null})},[ae,we]=[()=>S(Bn),()=>S(1/Bn)],ut=F({...c?{}:J,"+":ae,"=":ae,"-":we}),We=(w,j)=>({role:"button",tabindex:0,"aria-expanded":j,"aria-label":dt(w),onClick:()=>B(w),onKeyDown:F({Enter:()=>B(w)," ":()=>B(w)})}),M=w=>!!h(w).state?.includes("gm-active")||h(w).rows.some(j=>j.sign||T(j)),z=Rr(g,b),[$e,ke]=W(!1);ee(()=>{$e&&Dn(g.current?.firstChild,n),ke(!1)},[$e]);let gt=w=>P.length<=Ar||$e||z.holds(w)||M(w.what),ze=({x:w,y:j,width:re,height:Se})=>({x:w,y:j,width:re,height:Se,rx:9});return o("div",{class:"gm-diagram",children:[o("div",{ref:g,class:"gm-canvas",role:"application","aria-label":n,tabIndex:0,onKeyDown:ut,onScroll:()=>{z.follow(),L()},...C,children:o("svg",{"aria-label":n,width:_.width*b,height:_.height*b,viewBox:`0 0 ${_.width} ${_.height}`,style:{fontFamily:In,fontSize:`${At}px`},children:[_.frames.map(w=>o("g",{class:`gm-frame gm-${w.what.kind}`,children:[o("rect",{...ze(w)}),o("text",{x:w.x+8,y:w.y+17,...We(w.what,!0),children:["\u25BE ",dt(w.what)]})]},w.what.id)),_.edges.map(w=>o(Or,{edge:w,state:a?.(w)},w.from+w.to)),_.collapsed.map(w=>o("g",{class:H(`gm-frame gm-collapsed gm-${w.what.kind}`,x([w.what]).some(j=>T(j))&&"gm-related"),...We(w.what,!1),children:[o("rect",{...ze(w)}),o("text",{x:w.x+12,y:w.y+18,children:v(w.what)})]},w.what.id)),_.cards.filter(gt).map(w=>o($n,{placed:w,content:h(w.what),stateOf:T,onPick:V},w.what.id))]})}),o("div",{class:"gm-canvas-tools",children:[o(I,{label:"Zoom in",onClick:ae,children:"+"}),o(I,{label:"Zoom out",onClick:we,children:"\u2212"}),o(I,{label:"Fit",onClick:k,children:"Fit"}),o(I,{label:"Save as SVG",onClick:()=>ke(!0),children:"SVG"}),o(Nn,{pane:g,layout:_,zoom:b,isLit:M})]})]})}function Or({edge:t,state:e}){let{points:n,label:r,isBack:s}=t,[i,l]=n[n.length-1],a=s?`M${i} ${l}l-7-3.6v7.2z`:`M${i} ${l}l-3.6-7h7.2z`;return o("g",{class:H("gm-edge",s&&"gm-back",e),children:[o("path",{class:"gm-edge-line",d:st(n,7)}),o("path",{class:"gm-edge-head",d:a}),r&&o("text",{x:n[0][0]+4,y:n[0][1]+11,children:r})]})}function Rr(t,e){let[n,r]=W(0),s=()=>r(Math.floor((t.current?.scrollTop??0)/(e||1)/Nt));ee(s,[e]);let i=(n+2)*Nt+window.screen.height/(e||1);return{follow:s,holds:({y:a,height:c})=>a+c>(n-1)*Nt&&a<i}}function Dr(t,e,n,r){let[s,i]=N(`${r} zoom`,0),[l]=N(`${r} view`,{isChosen:!1,x:0,y:0}),a=()=>t.current,c=G(null),m=()=>Math.min(1,(a().clientWidth-16)/e.width);ee(()=>{l.isChosen||(c.current=[e.spine,a().scrollTop/(s||1),a().clientWidth/2,0],i(Math.max(Lr,m())))},[n]),ee(()=>{if(!c.current||!s)return;let[u,h,x,v]=c.current;a().scrollTo(u*s-x,h*s-v),c.current=null},[s]),ee(()=>{!l.x&&!l.y||(c.current=null,a().scrollTo(l.x,l.y))},[]);let d=()=>Object.assign(l,{x:a().scrollLeft,y:a().scrollTop}),g=(u,h=a().clientWidth/2,x=a().clientHeight/2)=>{let v=Math.max(0,(a().clientWidth-e.width*s)/2);c.current=[(a().scrollLeft+h-v)/s,(a().scrollTop+x)/s,h,x],l.isChosen=!0,i(K(s*u,Er,$r))};return{zoom:s,zoomBy:g,fit:()=>g(Math.min(m(),a().clientHeight/e.height)/s),remember:d,gestures:{onWheel(u){if(!u.ctrlKey&&!u.metaKey)return;u.preventDefault();let{left:h,top:x}=a().getBoundingClientRect();g(Math.exp(-K(u.deltaY,-40,40)/200),u.clientX-h,u.clientY-x)},onPointerMove(u){u.buttons===1&&u.pointerType==="mouse"&&a().scrollBy(-u.movementX,-u.movementY)}}}}function jn(){let{overview:t}=O(),e=[...t.parsed,...t.compiled],n=me(e);return n?o(Nr,{programs:e,program:n},e.indexOf(n)):o(Me,{})}function Nr({programs:t,program:e}){let{selection:n,select:r,showsChecks:s}=O(),i=`graph ${t.indexOf(e)}`,[l,a]=N(`${i} stage`,e.isCompiled?e.stages.length-1:0),[c,m]=N("graph query",""),{items:d,name:g}=e.stages[l],f=b=>b.rows.map(S=>be(e,S)).filter(S=>s||S.kind!=="check"),p=ge(d).flatMap(f),u=b=>S=>!!b&&`${oe(S)} ${S.type}`.toLowerCase().includes(b.toLowerCase()),h=p.filter(u(c)),x=b=>b&&r({place:b.place,node:b.id}),v=p.find(b=>b.id===n.node),_=v?h.indexOf(v):-1;return o($,{children:[o("div",{class:"gm-bar",children:[o(ue,{among:t,program:e}),o(xe,{label:"Stage",options:e.stages.map(b=>`after ${b.name}`),chosen:l,onChoose:a}),o(nt,{}),o("span",{class:"gm-spacer"}),c&&o("span",{class:"gm-hint",children:`${_+1} of ${h.length}`}),o("input",{type:"search","aria-label":"Search nodes",placeholder:"Search nodes",value:c,onInput:({currentTarget:{value:b}})=>{m(b),x(p.find(u(b)))},onKeyDown:b=>b.key==="Enter"&&x(h[(_+1)%h.length])})]}),o("div",{class:"gm-split",children:[o("div",{class:"gm-side",children:[o(ie,{program:e}),v&&o(Ir,{row:v,rows:p,pick:x})]}),o(Le,{id:i,title:`${e.title} after ${g}`,items:d,contentOf:b=>({rows:f(b)}),shape:[s],isMarked:u(c)})]}),o(Br,{kinds:new Set(p.map(b=>b.kind))})]})}function Br({kinds:t}){return o("div",{class:"gm-bar gm-footer gm-legend",children:[Object.keys(Te).filter(e=>t.has(e)).map(e=>o("span",{"data-kind":e,children:[o("svg",{viewBox:"-6 -6 12 12",width:"12",height:"12","aria-hidden":"true",children:o("path",{class:"gm-symbol",d:Te[e][0]})}),Te[e][1]]},e)),o("span",{class:"gm-spacer"}),o("span",{children:"\u2191 \u2193 nodes \xB7 \u2190 input \xB7 \u2192 user"})]})}function Ir({row:t,rows:e,pick:n}){let{answer:r,error:s}=et(t.place&&{ask:"details",place:t.place}),i=(l,a,c)=>c.length>0&&o($,{children:[o("dt",{children:l}),o("dd",{children:c.map(m=>o("button",{type:"button",class:`gm-chip ${a}`,onClick:()=>n(m),children:m.name||m.text},m.id))})]});return o("section",{class:"gm-details","aria-label":"Node details",children:[o(Ee,{text:oe(t)}),o("dl",{children:[o("dt",{children:"kind"}),o("dd",{children:[Te[t.kind][1],t.type&&o("code",{class:"gm-chip",children:t.type})]}),i("inputs","gm-input",e.filter(l=>t.inputs.includes(l.id))),i("users","gm-user",e.filter(l=>l.inputs.includes(t.id))),r?.scope&&o($,{children:[o("dt",{children:"scope"}),o("dd",{children:r.scope})]}),r?.names.map(([l,a])=>o($,{children:[o("dt",{children:l}),o("dd",{children:o("code",{children:a.join(", ")})})]}))]}),t.place&&o("pre",{children:r?.syntax.join(`
`)??s??"Asking the kernel for its syntax\u2026"})]})}var[Vr,jr]=[5,6];function zn(){let{compiled:t}=O().overview,e=me(t);return e?.kernels.length?o(Hr,{program:e},t.indexOf(e)):o(ce,{children:o(Z,{text:"Nothing here was compiled. Source gives the reasons, and `--compile always` compiles small loops too."})})}function Hr({program:t}){let{overview:e,selection:n,select:r}=O(),{kernels:s}=t,i=k=>Hn(t,k).some(L=>Q(L,n.place)),[l,a]=N(`kernel ${e.compiled.indexOf(t)}`,{position:0,under:null}),c=s[l.position].nodes.length>0,d=l.under===n||c&&i(s[l.position])||!s.some(i)?l.position:s.findIndex(i),g=s[d],[f,p]=N("assembly",!1),u=f&&!g.isForGpu,h=et(g.isForGpu?null:{ask:"machine",program:e.compiled.indexOf(t),kernel:d}),x=h.error??"asking LLVM\u2026",v=q(()=>{let k=Hn(t,g).sort((L,C)=>L[0]-C[0]||L[1]-C[1]);return new Map([...new Set(k.map(ct))].map((L,C)=>[L,C%Vr]))},[g]),_=k=>{r(k),a({position:d,under:k})},b=k=>a({position:k,under:n}),S=s.map(({title:k})=>k);return o($,{children:[o("div",{class:"gm-bar",children:[o(ue,{among:e.compiled,program:t}),S.length>jr?o(xe,{label:"Kernel",options:S,chosen:d,onChoose:b}):o("span",{class:"gm-group",children:S.map((k,L)=>o(I,{pressed:L===d,onClick:()=>b(L),children:k},k))}),o("span",{class:"gm-spacer"}),!g.isForGpu&&o(I,{pressed:u,onClick:()=>p(!u),children:"Assembly"})]}),o("ul",{class:"gm-facts",children:[g.facts.map(k=>o(Wn,{...k},k.topic)),!g.isForGpu&&o(Wn,{...h.answer?.fact??{topic:"Vectors",text:x}})]}),o("div",{class:"gm-split",style:{"--lines":u?void 0:g.code.length+4},children:[o("div",{class:"gm-side",children:o(ie,{program:t,bands:v})}),u?o("div",{class:"gm-listing gm-main",role:"region","aria-label":"Assembly",tabIndex:0,children:o("pre",{children:h.answer?.assembly.join(`
`)??x})}):o(Wr,{kernel:g,bands:v,pick:_},d)]}),g.nodes.length>0&&o("section",{class:"gm-bar gm-footer gm-fused","aria-label":"Fused operations",children:[o("span",{class:"gm-hint",children:"In one pass"}),g.nodes.map(k=>be(t,k)).map(k=>o("button",{type:"button",class:H("gm-chip",k.id===n.node&&"gm-selected"),"data-band":k.place?v.get(ct(k.place)):void 0,title:oe(k),onClick:()=>_({place:k.place,node:k.id}),children:k.text.split("(")[0]},k.id))]})]})}function Hn(t,{nodes:e,origins:n}){return[...e.map(s=>be(t,s).place),...n.map(s=>s?.[1])].filter(s=>!!s)}function Wr({kernel:{code:t,origins:e},bands:n,pick:r}){let{selection:s}=O(),i=G(null);te(i,[".gm-related"],[s]);let l=q(()=>fe(t),[t]),a=e.filter(g=>!!g),c=a.some(([g])=>g===s.node),m=([g,f])=>c?g===s.node:Q(f,s.place),d=g=>()=>{let f=[...new Map(a)],p=f.findIndex(([x])=>x===s.node),[u,h]=f[K(p+g,0,f.length-1)]??[];h&&r({place:h,node:u})};return o("div",{ref:i,class:"gm-listing gm-main",role:"region","aria-label":"Generated code",tabIndex:0,onKeyDown:F({ArrowUp:d(-1),ArrowDown:d(1)}),children:e.map((g,f)=>o("div",{class:H("gm-line",g&&m(g)&&"gm-related"),"data-band":g?n.get(ct(g[1])):void 0,onClick:()=>g&&r({node:g[0],place:g[1]}),children:[o("span",{class:"gm-gutter",title:g?"The line that it came from":void 0,children:g?.[1][1]}),o(pe,{tokens:l[f]})]},f))})}function Wn({topic:t,holds:e,text:n}){return o("li",{"data-holds":String(e),children:[o("b",{children:[e===void 0?"\xB7":e?"\u2713":"\u2717"," ",t]}),o("span",{children:o(Z,{text:n})})]})}var Kn=3;function Fn(t,e,n=0){return e.flatMap(r=>{if("arms"in r)return r.arms.flatMap(l=>Fn(t,l,n+1));let s=r.id,i=r.rows.map(l=>{let a=be(t,l),c=oe(a);return{key:`${a.id} ${c}`,text:c,depth:n+1,card:s,row:a}});return r.title?[{key:s,text:`${r.title}:`,depth:n,card:s},...i]:i})}function zr(t,e){let n={before:0,after:0},r=a=>a.map(c=>c.key),s=Ve(r(t),r(e)).flatMap(({added:a,removed:c,count:m})=>{let d=c?t.slice(n.before,n.before+m):e.slice(n.after,n.after+m);return n.before+=a?0:m,n.after+=c?0:m,d.map(g=>({...g,sign:a?"+":c?"-":void 0}))}),i=a=>new Map(a.map(({row:c,text:m})=>[c?.id,m])),l={"+":i(t),"-":i(e)};for(let a of s)a.other=a.row&&a.sign&&l[a.sign].get(a.row.id);return s}function Un(){let{overview:t}=O(),e=[...t.parsed,...t.compiled],n=me(e);return n?o(Kr,{programs:e,program:n},e.indexOf(n)):o(Me,{})}function Kr({programs:t,program:e}){let{showsChecks:n}=O(),{stages:r}=e,s=q(()=>{let C=r.map(R=>Fn(e,R.items));return C.map((R,E)=>E?zr(C[E-1],R):R)},[e]),i=`passes ${e.title} ${e.place}`,l=C=>n||C.row?.kind!=="check"||!!C.sign,a=(C,R)=>s[C].filter(E=>E.sign===R).length,c=r.map((C,R)=>R).filter(C=>!C||a(C,"+")||a(C,"-")),[m,d]=N(`${i} stage`,c[1]??0),[g,f]=N("passes unfolded",!1),[p,u]=N("passes drawn",!1),h=g?r.map((C,R)=>R):c,x=r.length-c.length,v=r[m],_=s[m].filter(l),b=C=>()=>d(h[K(h.indexOf(m)+C,0,h.length-1)]),S=F({ArrowLeft:b(-1),ArrowRight:b(1)}),k=new Map,L="";for(let C of p?_:[])L=C.sign==="-"&&L?L:C.card,k.has(L)||k.set(L,[]),C.row&&k.get(L)?.push({...C.row,sign:C.sign});return o($,{children:[o("div",{class:"gm-bar",children:[o(ue,{among:t,program:e}),o(nt,{}),o("span",{class:"gm-spacer"}),o("span",{class:"gm-group",children:[o(I,{pressed:!p,onClick:()=>u(!1),children:"Listing"}),o(I,{pressed:p,onClick:()=>u(!0),children:"Diagram"})]})]}),o("div",{class:"gm-bar gm-stages",onKeyDown:S,children:[h.map(C=>o(I,{pressed:C===m,onClick:()=>d(C),children:[r[C].name,a(C,"+")>0&&o("span",{class:"gm-added",children:["+",a(C,"+")]}),a(C,"-")>0&&o("span",{class:"gm-taken",children:["\u2212",a(C,"-")]})]},C)),x>0&&o("button",{type:"button",class:"gm-link","aria-expanded":g,onClick:()=>f(!g),children:g?`fold ${x} unchanged`:`${x} changed nothing`})]}),o("p",{class:"gm-caption",children:[o("span",{children:o(Z,{text:v.purpose})}),o("span",{class:"gm-spacer"}),m>0&&o("span",{class:"gm-hint",children:le(v.seconds)})]}),o("div",{class:"gm-split",children:[o("div",{class:"gm-side",children:o(ie,{program:e})}),p?o(Le,{id:i,title:`${e.title} after ${v.name}`,items:v.items,contentOf:({id:C})=>({rows:k.get(C)??[]}),shape:[n]}):o(Fr,{lines:_},m)]})]})}function Fr({lines:t}){let{selection:e,select:n}=O(),r=G(null),[s,i]=W(!t.some(g=>g.sign));te(r,[".gm-selected",".gm-related"],[e]);let l=t.some(({row:g})=>g&&g.id===e.node),a=({row:g})=>g&&(l?g.id===e.node&&"gm-selected":Q(g.place,e.place)&&"gm-related"),c=t.map((g,f)=>s||a(g)||t.slice(Math.max(0,f-Kn),f+Kn+1).some(p=>p.sign)),m=g=>g&&n({place:g.place,node:g.id}),d=g=>()=>{let f=[...new Map(t.flatMap(({row:p})=>p?[[p.id,p]]:[])).values()];m(f[K(f.findIndex(p=>p.id===e.node)+g,0,f.length-1)])};return o("div",{ref:r,class:"gm-listing gm-main",role:"listbox","aria-label":"Difference",tabIndex:0,onKeyDown:F({ArrowUp:d(-1),ArrowDown:d(1)}),children:t.map((g,f)=>{if(!c[f]){if(f&&!c[f-1])return null;let p=c.findIndex((u,h)=>h>f&&u);return o("button",{type:"button",class:"gm-divider",onClick:()=>i(!0),children:["\u22EF ",ne((p<0?t.length:p)-f,"unchanged line")]},f)}return o("div",{class:H("gm-line",!g.row&&"gm-heading",a(g)),"data-sign":g.sign,onClick:()=>m(g.row),children:[o("span",{class:"gm-gutter",children:g.sign?.replace("-","\u2212")}),o("span",{class:"gm-guides",style:{"--depth":Math.min(g.depth,12)}}),o(Ee,{text:g.text,marks:lt(g.text,g.other)}),o("span",{class:"gm-types",children:g.row?.type||g.row?.text===""&&"parameter"})]},f)})})}var Ur=900;function Gn(){let{parsed:t}=O().overview,e=me(t);return e?o(qr,{program:e},t.indexOf(e)):o(Me,{})}var je=class{reached=new Set;matured=new Set;homes=new Map;given=new Map;replaced=new Map;constructor(e,n){for(let{kind:r,card:s,nodes:i}of e.slice(0,n+1))this.reached.add(s),r==="mature"&&this.matured.add(s),r==="phi"&&(this.homes.set(i[0][0],s),this.given.set(i[0][0],[])),r==="argument"&&this.given.get(i[0][0])?.push(i[1]),r==="remove"&&this.replaced.set(i[0][0],i[1])}resolved(e){let n=e;for(;this.replaced.has(n[0]);)n=this.replaced.get(n[0]);return n[1]}textOf({kind:e,card:n,label:r,nodes:[s]}){if(e==="write")return{name:"",text:`${r} \u2190 ${this.resolved(s)}`};let i=(this.given.get(s[0])??[]).map(a=>this.resolved(a)),l=i.length<2&&!(i.length&&this.matured.has(n)&&this.replaced.size);return{name:s[1],text:`\u03C6(${[...i,...l?["\u2026"]:[]].join(", ")})`}}};function Gr(t){let e=new je(t.filter(r=>r.kind!=="remove"),t.length),n=new je(t,t.length);return r=>`${[e,n].map(i=>Object.values(i.textOf(r)).join(" = ")).sort((i,l)=>l.length-i.length)[0]} `}function qr({program:t}){let{overview:e,selection:n,select:r,choose:s}=O(),{events:i}=t,l=q(()=>[...new Map(i.filter(y=>y.variable).map(y=>[y.variable,y]))],[i]),a=`phi ${e.parsed.indexOf(t)}`,[c,m]=N(`${a} variable`,""),[d,g]=W(!1),[f,p]=N(`${a} step`,0),{steps:u,slots:h,room:x}=q(()=>{let y=i.map((B,J)=>({event:B,k:J})).filter(({event:B})=>!c||B.variable===c),T=new Map;for(let B of["phi","write"])for(let J of y.filter(({event:ae})=>ae.kind===B))T.set(J.event.card,[...T.get(J.event.card)??[],J]);let V=new Set(y.filter(({event:B})=>B.kind==="phi").map(({event:B})=>B.card)),X=B=>!c||B.variable===c||B.kind==="mature"&&V.has(B.card);return{steps:i.flatMap((B,J)=>X(B)?J:[]),slots:T,room:Gr(i)}},[i,c]),v=Math.max(0,u.findLastIndex(y=>y<=f)),_=i[u[v]],b=G(void 0),S=y=>{let T=u[K(y,0,u.length-1)];b.current={place:i[T].place,node:i[T].nodes[0]?.[0]},p(T),s(t),r(b.current)};ee(()=>{if(n===b.current||n.place===_.place)return;let y=V=>i[V].nodes[0]?.[0]===(n.node??Number.NaN),T=u.find(y)??u.find(V=>Q(i[V].place,n.place));T!==void 0&&p(T)},[n]),Pe(()=>{v===u.length-1&&g(!1);let y=d?setTimeout(S,Ur,v+1):void 0;return()=>clearTimeout(y)},[d,v,u]);let k=new je(i,u[v]),L=k.homes.get(_.nodes[0]?.[0]),C=y=>({tag:k.matured.has(y.id)?"mature":k.reached.has(y.id)?"open":"",state:H(!k.reached.has(y.id)&&"gm-future",!k.matured.has(y.id)&&"gm-open",y.id===_.card&&"gm-active"),rows:(h.get(y.id)??[]).map(({event:T,k:V})=>{let[X]=T.nodes[0],B=T.kind==="phi",J=T.variable===_.variable&&V<=u[v]&&_.nodes.some(([we])=>we===X),ae=V===u[v]||J&&_.kind!=="write"&&[_.card,L].includes(y.id);return{...k.textOf(T),id:X,type:"",kind:B?"phi":"value",inputs:[],place:T.place,room:x(T),state:H(V>u[v]&&"gm-future",B&&k.replaced.has(X)&&"gm-removed",ae&&"gm-active")}})}),R=({from:y,to:T})=>(_.kind==="argument"?y===_.card&&T===L:_.kind==="mature"&&T===_.card)?"gm-lit":k.reached.has(y)&&k.reached.has(T)?"":"gm-future",E=()=>{v===u.length-1&&S(0),g(!d)},A={ArrowLeft:()=>S(v-1),ArrowRight:()=>S(v+1),Home:()=>S(0),End:()=>S(1/0)},P=({label:y,variable:T,place:V})=>y===T?T:`${y} (line ${V?.[1]})`;return o($,{children:[o("div",{class:"gm-bar",children:[o(ue,{among:e.parsed,program:t}),o(xe,{label:"Variable",options:["all variables",...l.map(([,y])=>P(y))],chosen:l.findIndex(([y])=>y===c)+1,onChoose:y=>m(l[y-1]?.[0]??"")}),o("span",{class:"gm-group",onKeyDown:F(A),children:[o(I,{label:"Step back",onClick:A.ArrowLeft,children:"\u2039"}),o(I,{primary:!0,onClick:E,children:d?"Pause":"Play"}),o(I,{label:"Step forward",onClick:A.ArrowRight,children:"\u203A"})]}),o("input",{type:"range","aria-label":"Step",max:u.length-1,value:v,onInput:y=>S(+y.currentTarget.value)}),o("span",{class:"gm-counter",children:`${v+1} / ${u.length}`})]}),o("p",{class:"gm-caption","aria-live":"polite",children:[o("span",{class:"gm-badge","data-event":_.kind,children:_.kind}),o("span",{children:o(Z,{text:_.reason})})]}),o("div",{class:"gm-split",onKeyDown:F({...A," ":E}),children:[o("div",{class:"gm-side",children:o(ie,{program:t})}),o(Le,{id:a,title:`phis of ${t.title}`,items:t.stages[0].items,contentOf:C,shape:[c],edgeState:R,isPassive:!0})]})]})}var qn="graphmode:write-back";function Zn(){let{overview:t,ask:e,selection:n,select:r}=O(),[s,i]=N("tree",void 0),[l,a]=W(),[c,m]=N("comparison",void 0),[d,g]=W(!1),[f,p]=N("tree node",""),[u,h]=N("call arguments",""),[x,v]=N("typed arguments",[]),[_,b]=N("cell texts",[t.cellText]),S=G(null);async function k(M){g(!0),a(void 0);try{await M()}catch(z){a({text:z.message,isError:!0})}g(!1)}async function L(M){let z=await e(M);return i(z),m(void 0),z}let C=M=>k(()=>L({ask:"edit",record:M}));Pe(()=>{k(async()=>i(await e({ask:"tree"})))},[]);let{cellText:R,heading:E}=t,A=t.bodyLine-1,P=M=>M.line>0&&n.place?.[0]===0&&n.place[1]===M.line+A,y=s?.nodes.find(f?M=>M.name===f:P);if(te(S,[".gm-selected"],[y?.name]),!s)return o(ce,{children:o(Z,{text:l?.text??"Asking the kernel for the symbol tree\u2026"})});let T=M=>{p(M.name),r({place:M.line?se(0,M.line+A):null})},V=M=>()=>T(s.nodes[K((y?s.nodes.indexOf(y):-1)+M,0,s.nodes.length-1)]),X=x.filter(M=>s.nodes.some(z=>z.name===M.node&&z.code===M.code)),B=M=>k(async()=>{let z=s;for(let[$e,{node:ke,key:gt,value:ze}]of X.entries()){z=await L({ask:"edit",record:{edit:"set_arg",node:ke,key:gt,value:ze}});let w=z.nodes.find(j=>j.name===ke)?.code??"";for(let j of X.filter(re=>re.node===ke))j.code=w;v(X.slice($e+1))}await M(z)}),J=({code:M})=>E+(R.endsWith(`
`)?M:M.replace(/\r?\n$/,"")),ae=async M=>{try{await navigator.clipboard.writeText(J(M))}catch{throw new Error("The browser does not let this page copy; select the code instead.")}a({text:"Copied the edited code."})},we=M=>{let z=J(M);Zr(S.current,_,z),b([...new Set([z,..._])]),a({text:"The cell now has this code. Undo in the cell brings the old one back."})},ut=async()=>m(await e({ask:"compare",arguments:u})),We=s.edits>0||X.length>0||_.length>1;return o($,{children:[o("div",{class:"gm-bar","aria-busy":d,children:[o(I,{disabled:!s.edits||d,onClick:()=>k(()=>L({ask:"undo"})),children:"Undo"}),o("span",{class:"gm-hint",children:d?"waiting for the kernel\u2026":ne(s.edits,"edit")}),o("span",{class:"gm-spacer"}),!s.isCell&&o("input",{type:"text","aria-label":"Arguments",placeholder:"arguments, as in a call",value:u,onInput:M=>h(M.currentTarget.value)}),o(I,{disabled:d,onClick:()=>B(ut),children:"Run and compare"}),o(I,{onClick:()=>B(ae),children:"Copy"}),R&&o(I,{primary:!0,disabled:d||!We,onClick:()=>B(we),children:"Write to cell"})]}),s.offers.length>0&&o("div",{class:"gm-bar gm-offers",children:[o("span",{class:"gm-hint",children:"Offered"}),s.offers.map(M=>o("button",{type:"button",class:"gm-button",title:M.reason,disabled:d,onClick:()=>C(M.record),children:[M.name,M.change&&o("code",{children:M.change})]},M.name))]}),l&&o("p",{class:H("gm-caption",l.isError&&"gm-error"),role:l.isError?"alert":"status",children:[o("b",{children:l.isError?"\u2717":"\u2713"}),o("span",{children:o(Z,{text:l.text})})]}),c&&o(Jr,{...c}),o("div",{class:"gm-split gm-halves",style:{"--lines":Math.max(s.nodes.length+8,s.diff.length)},children:[o("div",{class:"gm-side",children:[o("div",{ref:S,class:"gm-listing gm-tree",role:"listbox","aria-label":"Symbol tree",tabIndex:0,onKeyDown:F({ArrowUp:V(-1),ArrowDown:V(1)}),children:s.nodes.map(M=>{let z=y?.inputs.includes(M.name)&&"input"||y?.users.includes(M.name)&&"user";return o("div",{role:"option","aria-selected":M===y,"data-node":M.name,class:H("gm-line",M===y&&"gm-selected"),onClick:()=>T(M),children:[o("span",{class:"gm-kind",children:M.kind}),o("span",{class:"gm-guides",style:{"--depth":M.depth}}),o(Ee,{text:M.code.split(`
`)[0]}),z&&o("span",{class:`gm-chip gm-${z}`,children:z})]},M.name)})}),y&&y.kind!=="Input"?o(Yr,{node:y,edit:C,isBusy:d,typed:X,setTyped:v,apply:()=>B(()=>{})},y.name+y.code):o("p",{class:"gm-details gm-hint",children:"Select a statement to edit it."})]}),o(Xr,{lines:s.diff,offset:A})]})]})}function Zr(t,e,n){let r;for(let s of e){let i={expected:s,text:n},l={detail:i,bubbles:!0,composed:!0,cancelable:!0};if(t.dispatchEvent(new CustomEvent(qn,l)))throw new Error("Writing back needs the plug-in for JupyterLab or Notebook 7; use Copy.");if(r=i.refusal,!r)return}throw new Error(r)}function Yr({node:t,edit:e,isBusy:n,typed:r,setTyped:s,apply:i}){let[l,a]=N(`draft ${t.name} ${t.code}`,t.code),c=g=>f=>f.node===t.name&&f.key===g,m=(g,f,p)=>{let u=r.filter(h=>!c(g)(h));s(f===p?u:[...u,{node:t.name,code:t.code,key:g,value:f}])},d=(g,f)=>o(I,{disabled:n,onClick:()=>e({node:t.name,...f}),children:g});return o("section",{class:"gm-details gm-editor","aria-label":"Node editor",children:[o("textarea",{"aria-label":"Code",spellcheck:!1,rows:K(l.split(`
`).length,1,5),value:l,onInput:g=>a(g.currentTarget.value)}),o("div",{class:"gm-bar",children:[d("Replace",{edit:"replace",source:l}),d("Insert before",{edit:"insert",side:"before",source:l}),d("Insert after",{edit:"insert",side:"after",source:l}),d("Erase",{edit:"erase"})]}),t.args.map(([g,f])=>o("label",{children:[o("span",{children:typeof g=="number"?`argument ${g}`:g}),o("input",{type:"text",title:"Enter applies the change",spellcheck:!1,value:r.find(c(g))?.value??f,onInput:p=>m(g,p.currentTarget.value,f),onKeyDown:p=>p.key==="Enter"&&i()})]},g))]})}function Xr({lines:t,offset:e}){let n=G(null);te(n,["[data-sign]"],[t]);let r=fe(t.map(([,,i])=>i)),s=new Map;for(let i of t.map(([l])=>l).join("").matchAll(/(-+)(\++)/g)){let[l,a]=[i.index,i[1].length];for(let c=l;c<l+Math.min(a,i[2].length);c++)s.set(c,t[c+a][2]).set(c+a,t[c][2])}return o("div",{ref:n,class:"gm-listing gm-main",role:"region","aria-label":"Difference",tabIndex:0,children:t.map(([i,l,a],c)=>o("div",{class:"gm-line","data-sign":i.trim()||void 0,children:[o("span",{class:"gm-gutter",children:i===" "?l+e:i.replace("-","\u2212")}),o(pe,{tokens:r[c],marks:lt(a,s.get(c))})]},c))})}function Jr({seconds:[t,e],values:n}){let r=n.filter(([,l])=>l!=="same"),s=n.length-r.length,i={close:"\u2248",different:"\u2717"};return o("ul",{class:"gm-facts","aria-label":"Comparison",children:[[t,e].map((l,a)=>o("li",{class:"gm-timing",children:[o("b",{children:a?"After":"Before"}),o(tt,{share:l/Math.max(t,e)}),o("span",{children:le(l)}),a>0&&o("span",{class:"gm-hint",children:"one run of each, in plain Python"})]},a)),n.every(([,l])=>l==="unknown")&&o("li",{"data-holds":"true",children:[o("b",{children:"\u2713 Same"}),o("span",{children:"neither version gives a value to compare; all else that they reach ends alike"})]}),s>0&&o("li",{"data-holds":"true",children:[o("b",{children:"\u2713 Same"}),o("span",{children:r.length?ne(s,"value"):`all ${ne(s,"value")}`})]}),r.map(([l,a,c])=>o("li",{"data-holds":a==="different"?"false":void 0,children:[o("b",{children:`${i[a]??"\xB7"} ${a[0].toUpperCase()}${a.slice(1)}`}),o("span",{children:[o("code",{children:l})," ",c]})]},l))]})}var[Qr,eo]=[1e-4,.005];function to(t){let e=t?.types.filter(([,,r])=>r)??[],n=([r,s],i)=>e[i+1]?.[1]===s?r:`${r}: ${s}`;return e.map(n).join(", ")}function Yn(){let{overview:t}=O(),e=pt(t),n=t.times.reduce((a,c)=>a+c.seconds,0),r=Math.max(Qr,eo*n),s=t.times.filter(a=>a.seconds>=r).sort((a,c)=>a.source-c.source||a.line-c.line),i=({source:a,line:c,tier:m,isSure:d,reasons:g})=>{let f=e(a,c-1),p=!g.length&&f?.tier===m&&f.isSure===d;return o("span",{class:H("gm-tier",p&&"gm-ditto"),children:o("span",{children:`${m&&ye[m][0]}${d?"":"?"}`})})},l=a=>o($,{children:[o("span",{class:"gm-types",children:to(a)}),o("span",{class:"gm-time",children:a&&a.seconds>=r&&le(a.seconds)}),a?.tier?i(a):o("span",{class:"gm-tier"}),a?.reasons.map(c=>o("span",{class:"gm-reason",children:o(Z,{text:c})},c))]});return o($,{children:[s.length>0&&o(no,{timed:s,total:n}),o(ie,{annotate:l}),o(ro,{})]})}function no({timed:t,total:e}){let{overview:n,selection:r,select:s}=O(),{compileSeconds:i}=n;return o("div",{class:"gm-timeline",children:[o("span",{children:[o("b",{children:le(e)}),i>=.001&&o("span",{class:"gm-hint",children:["+ ",le(i)," to compile"]})]}),o("div",{children:t.map(({source:l,line:a,last:c,tier:m,seconds:d})=>{let g=c>a?`s ${a}\u2013${c}`:` ${a}`,f=`${Math.round(100*d/e)}% \xB7 ${ye[m][0]}`;return o("button",{type:"button","data-tier":m,title:`Line${g}: ${le(d)}, ${f}`,"aria-pressed":Q(se(l,a),r.place),style:{flexGrow:100*d/e},onClick:()=>s({place:se(l,a)}),children:o("span",{children:[o("b",{children:["line",g]}),f]})},`${l}:${g}`)})})]})}function ro(){let{overview:t,selection:e,show:n}=O(),{place:r}=e,s=pt(t),i=r&&s(r[0],r[1]),l=[...t.summary.filter(m=>!/^ *(native|Python|exit|and) /.test(m)),...t.remarks],a=Object.keys(ye).map(m=>[m,t.lines.filter(d=>d.tier===m).length]).filter(([,m])=>m),c=t.compiled.some(m=>Re(m,r)||Q(m.place,r));return o("div",{class:"gm-footer",children:[o("div",{class:"gm-bar",children:r?o($,{children:[o("span",{children:[o("b",{children:["Line ",r[1]]})," ",Rt(i||void 0)]}),i?.types.map(([m,d])=>o("code",{class:"gm-chip",children:[m,": ",d]},m)),o("span",{class:"gm-spacer"}),o(I,{onClick:()=>n("graph"),children:"Its graph"}),c&&o(I,{onClick:()=>n("kernels"),children:"Its generated code"})]}):o($,{children:[a.map(([m,d])=>o("span",{class:"gm-key","data-tier":m,title:ye[m][1],children:[ne(d,"line")," ",m==="slow"?"slow in Python":ye[m][0]]},m)),t.lines.some(m=>m.tier&&!m.isSure)&&o("span",{class:"gm-hint",children:"? if it is reached"}),o("span",{class:"gm-spacer"}),o("span",{class:"gm-hint",children:"Select a line to follow it through the views."})]})}),l.map(m=>o("p",{class:"gm-remark",children:o(Z,{text:m})},m))]})}var oo={densification:"\u25B2 made dense:",conversion:"\u21C4 converted",paths:"\u2260"};function Xn(){let{sparse:t}=O().overview,[e,n]=N("sparse source",0);return t?o($,{children:[o("div",{class:"gm-matrices",children:t.variables.map(r=>o(io,{matrix:r},r.name))}),t.sources.length>1&&o("div",{class:"gm-bar",children:o("span",{class:"gm-group",children:t.sources.map(({name:r},s)=>o(I,{pressed:s===e,onClick:()=>n(s),children:[r,s>0&&t.events.some(i=>i.source===r&&i.kind==="densification")&&" \u25B2"]},s))})}),o(so,{sparse:t,position:e},e)]}):o(ce,{children:o(Z,{text:"This view is for `%%sparsify` cells."})})}function so({sparse:t,position:e}){let{overview:n,selection:r,select:s}=O(),{name:i,original:l,rewritten:a,first_line:c,origins:m}=t.sources[e],[d,g]=[l,a].map(k=>k.trimEnd().split(`
`)),[f,p]=[d,g].map(fe),u=k=>n.formats.flatMap(([L,...C])=>!e&&L===k?[C]:[]),[h,x]=W(0),v=e?h:r.place?.[0]===0?r.place[1]:0,_=k=>e?x(k):s({place:se(0,k)}),b=k=>()=>_(K(v+k,c,c+d.length-1)),S=G(null);return te(S,[".gm-selected"],[v]),o("div",{ref:S,class:"gm-listing gm-pairs",role:"listbox","aria-label":"Dense and sparse code",tabIndex:0,onKeyDown:F({ArrowUp:b(-1),ArrowDown:b(1)}),children:[o("div",{class:"gm-divider",children:[o("span",{children:"as written"}),o("span",{children:"as it ran"})]}),d.map((k,L)=>{let C=c+L,R=g.flatMap((P,y)=>m[y]===C?y:[]),E=R.length!==1||g[R[0]]!==k,A=t.events.filter(P=>P.source===i&&P.line===C||!e&&P.cell_line===C);return o("div",{role:"option","aria-selected":C===v,class:H("gm-line",E&&"gm-changed",C===v&&"gm-selected"),onClick:()=>_(C),children:[o("span",{class:"gm-gutter",children:C}),o(pe,{tokens:f[L],marks:u(C)}),o("span",{class:"gm-gutter gm-arrow",children:E&&"\u2192"}),o("span",{class:"gm-made",children:R.map(P=>o(pe,{tokens:p[P]},P))}),A.map(P=>o("span",{class:"gm-reason","data-event":P.kind,children:[o("b",{children:oo[P.kind]})," ",o(Z,{text:P.text}),P.bytes>0&&`, ${mt(P.bytes)}`,P.count>1&&`, ${ne(P.count,"time")}`,P.source!==i&&o(Z,{text:`, in \`${P.source}\` on line ${P.line}`})]},JSON.stringify(P)))]},L)})]})}function mt(t){let e=K(Math.floor(Math.log10(t)/3),0,4);return`${+(t/1e3**e).toPrecision(3)} ${["B","kB","MB","GB","TB"][e]}`}function io({matrix:t}){let{name:e,format:n,dtype:r,shape:s,stored:i,density:l,bytes:a,dense_bytes:c}=t,m=n==="dense",d=t.pattern??[[+m]],g=Math.max(...d.flat()),[f,p]=[d[0].length,d.length];return o("figure",{class:"gm-matrix","data-format":n,children:[o("svg",{viewBox:`0 0 ${f} ${p}`,role:"img","aria-label":`The pattern of ${e}`,children:[o("rect",{class:"gm-plot",width:f,height:p}),d.flatMap((u,h)=>u.map((x,v)=>x>0&&o("rect",{x:v,y:h,width:1,height:1,opacity:m?.45:.18+.82*Math.sqrt(x/g)},`${v} ${h}`)))]}),o("figcaption",{children:[o("span",{children:[o("b",{children:e})," ",o("span",{class:"gm-chip",children:n})]}),o("span",{children:`${s.map(u=>u.toLocaleString("en")).join(" \xD7 ")} ${r}`}),o("span",{title:`${i.toLocaleString("en")} entries`,children:`${+(100*l).toPrecision(2)}% ${m?"nonzero":"stored"}`}),o("span",{children:m?mt(a):`${mt(a)}; dense ${mt(c)}`}),o(tt,{share:a/(c||1)})]})]})}var He={source:["Source","How each line ran",Yn],graph:["Graph","Blocks, nodes and edges",jn],phi:["Phi","How variables became a graph, step by step",Gn],passes:["Passes","What each pass changed",Un],kernels:["Kernels","The generated code",zn],rewrite:["Rewrite","Edit the symbol tree",Zn],sparse:["Sparse","What %%sparsify changed",Xn]};function ao({view:t}){let[e]=ln(),n=He[t][2];return o("div",{class:`gm-panel gm-${t}-view`,role:"tabpanel","aria-label":He[t][0],children:e?o(ce,{children:["This view failed, which is our bug: ",String(e)]}):o(n,{})})}function lo(t){document.fullscreenElement?document.exitFullscreen():t.currentTarget.closest(".gm-inspector")?.requestFullscreen()}function co({overview:t,first:e,ask:n}){let[r,s]=W(e),[i,l]=W({place:null}),[a,c]=W(),[m,d]=W(!1),g={selection:i,select:l,show:s,program:a,choose:c,showsChecks:m,setShowsChecks:d},[f]=W(new Map),p={overview:t,ask:n,kept:f,...g},u=Object.keys(He).filter(x=>t.isTree?x==="rewrite":x!=="sparse"||t.sparse||e===x),h=x=>v=>{let _=(u.indexOf(r)+x+u.length)%u.length;s(u[_]),v.currentTarget.children[_].focus()};return o(Pt.Provider,{value:p,children:[o("div",{class:"gm-head",children:[o("div",{class:"gm-tabs",role:"tablist",onKeyDown:F({ArrowLeft:h(-1),ArrowRight:h(1)}),children:u.map(x=>o("button",{type:"button",role:"tab",title:He[x][1],"aria-selected":x===r,tabIndex:x===r?0:-1,onClick:()=>s(x),children:He[x][0]},x))}),document.fullscreenEnabled&&o("button",{type:"button","aria-label":"Full screen",title:"Full screen",onClick:lo,children:o("svg",{viewBox:"0 0 14 14",width:"14",height:"14","aria-hidden":"true",children:o("path",{d:"M1 5V1h4M9 1h4v4M13 9v4H9M5 13H1V9"})})})]}),o(ao,{view:r},r)]})}function wi(t,e,n,r){return t.className="gm-inspector tex2jax_ignore",t.dataset.lmSuppressShortcuts="true",wt(o($,{children:[o("style",{children:[hn,un,gn,mn,fn].join("")}),o(co,{overview:e,first:n,ask:r})]}),t),()=>wt(null,t)}export{wi as mount};
